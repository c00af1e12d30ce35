"""The installed versions of packages, and what to say when two of them do not fit together."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata

from langbins.errors import InputError

# The requirements that a bundle does without. They load and train networks, or read hub data sets.
BEYOND_BUNDLES = ("accelerate", "datasets", "peft", "pyarrow", "safetensors", "torch", "transformers")


@cache
def package_version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


@contextmanager
def naming_a_misfit_package() -> Iterator[None]:
    """Explains a failed import: in an install for bundles, or beside a torchvision for another torch."""
    try:
        yield
    except (ImportError, RuntimeError, OSError) as error:
        if isinstance(error, ModuleNotFoundError) and (error.name or "").partition(".")[0] in BEYOND_BUNDLES:
            raise InputError(
                f"This needs {error.name}, which is not installed. Without torch, couple only translates and "
                "serves bundles. For the rest, run `pip install couple`, which adds what is missing."
            ) from None
        trace = "".join(traceback.format_exception(error)).replace("\\", "/")
        for name in (name for name in ("torchvision", "torchaudio") if f"/{name}/__init__.py" in trace):
            raise InputError(
                f"{name} {package_version(name)} does not load with torch {package_version('torch')}, and "
                f"transformers imports it. couple does not need it: run `pip uninstall {name}`, or install "
                "the release that goes with this torch."
            ) from None
        raise
