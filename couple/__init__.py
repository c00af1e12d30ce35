"""Train coupled translation models.

The names in `__all__` are the whole public API. Every module below this one is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from couple.api.addition import add_language
    from couple.api.alignment import align
    from couple.api.evaluation import evaluate
    from couple.api.server import serve
    from couple.api.shipping import export, report, slim
    from couple.api.training import check, fit
    from couple.api.translation import load
    from couple.progress import Progress
    from langbins.errors import InputError

__all__ = [
    "InputError",
    "Progress",
    "add_language",
    "align",
    "check",
    "evaluate",
    "export",
    "fit",
    "load",
    "report",
    "serve",
    "slim",
]

_MODULES = {
    "InputError": "langbins.errors",
    "Progress": "couple.progress",
    "add_language": "couple.api.addition",
    "align": "couple.api.alignment",
    "check": "couple.api.training",
    "evaluate": "couple.api.evaluation",
    "export": "couple.api.shipping",
    "fit": "couple.api.training",
    "load": "couple.api.translation",
    "report": "couple.api.shipping",
    "serve": "couple.api.server",
    "slim": "couple.api.shipping",
}


def __dir__() -> list[str]:
    return [*globals(), *__all__]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports wait, since this file runs before the program can catch a Ctrl-C."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from couple.isolation import leaving_no_trace

        with leaving_no_trace():  # rich draws a random number when it is imported.
            return getattr(import_module(_MODULES[name]), name)
