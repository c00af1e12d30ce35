"""The `processes` argument of the public functions."""

import inspect
from collections.abc import Callable
from functools import wraps

from couple.api.arguments import at_least_one
from couple.devices.threads import waiting_briefly
from couple.distributed.launch import processes_to_start
from couple.public import P, R


def in_processes(function: Callable[P, R]) -> Callable[P, R]:
    """Makes the call in `processes` workers, if that is above 1, and returns their result."""
    signature = inspect.signature(function)

    @wraps(function)
    def spread(*args: P.args, **kwargs: P.kwargs) -> R:
        arguments = signature.bind(*args, **kwargs).arguments
        at_least_one("processes", wanted := arguments.pop("processes", None))
        if (count := processes_to_start(wanted)) == 1:
            with waiting_briefly():
                return function(*args, **kwargs)

        from pydantic import TypeAdapter

        from couple.distributed.launcher import run_in_processes

        arguments.pop("progress", None)  # The launcher reports to it.
        result = run_in_processes(count, f"{function.__module__}.{function.__name__}", arguments)
        return TypeAdapter(signature.return_annotation).validate_python(result)

    return spread
