"""The decorator of the public functions and methods, which checks the types of their arguments."""

import inspect
import operator
from collections.abc import Callable
from functools import cache, wraps
from numbers import Integral
from typing import Any, ParamSpec, TypeVar

from couple.devices.out_of_memory import naming_a_lack_of_memory
from couple.isolation import leaving_no_trace
from couple.progress import reporting_to
from couple.versions import naming_a_misfit_package
from langbins.errors import InputError

P = ParamSpec("P")
R = TypeVar("R")


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Refuses arguments that do not fit their annotation, and sends progress to the `progress` argument.

    The call leaves the process as it found it.
    """
    signature = inspect.signature(function)

    @wraps(function)
    @leaving_no_trace()
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        bound = signature.bind(*args, **kwargs)
        for name, value in bound.arguments.items():
            if isinstance(value, Integral) and not isinstance(value, bool):  # Such as numpy's.
                bound.arguments[name] = value = operator.index(value)
            parameter = signature.parameters[name]
            for each in value if parameter.kind is parameter.VAR_POSITIONAL else [value]:
                if name != "self" and not _fits(each, parameter.annotation):
                    kind = inspect.formatannotation(parameter.annotation).replace("collections.abc.", "")
                    raise InputError(f"{function.__name__}: {name} cannot be {each!r:.60}. Give {kind}.")
        # A translator's methods may serve many callers, and decide for themselves what they print.
        aloud = "progress" in signature.parameters and "self" not in signature.parameters
        with (
            naming_a_lack_of_memory(),
            naming_a_misfit_package(),
            reporting_to(bound.arguments.get("progress"), aloud=aloud),
        ):
            return function(*bound.args, **bound.kwargs)

    return checked


def _fits(value: object, annotation: Any) -> bool:
    try:
        _adapter(annotation).validate_python(value, strict=True)
    except ValueError:
        return False
    return True


@cache
def _adapter(annotation: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(annotation)
