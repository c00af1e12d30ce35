"""Leaves the caller's process as a public call found it."""

import logging
import os
import random
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from couple.environment import default_variables

_VERBOSITY = "TRANSFORMERS_VERBOSITY"


@contextmanager
def leaving_no_trace() -> Iterator[None]:
    """The libraries that couple imports on the way set variables and filters, and draw random numbers.

    All of that belongs to the whole process, so only the main thread puts it back: another would undo what
    the program has done meanwhile.
    """
    with ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            undo.callback(_set_environment, dict(os.environ))
            undo.callback(random.setstate, random.getstate())
            undo.enter_context(warnings.catch_warnings())
            if numpy := sys.modules.get("numpy"):
                undo.callback(numpy.random.set_state, numpy.random.get_state())
            if torch := sys.modules.get("torch"):
                undo.callback(torch.set_rng_state, torch.get_rng_state())
            undo.enter_context(_quiet_transformers())
        yield


def _set_environment(variables: dict[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update({name: value for name, value in variables.items() if os.environ.get(name) != value})


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Its advice is for those who call it themselves. It is not imported here, which would take seconds."""
    if _VERBOSITY in os.environ:
        yield
        return
    logger = logging.getLogger("transformers")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with default_variables({_VERBOSITY: "error"}):
            yield
    finally:
        logger.setLevel(level or (logging.WARNING if "transformers" in sys.modules else logging.NOTSET))
