"""Downloads from the hub: their progress bar, and the completion of one that broke off."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, RemoteEntryNotFoundError
from tqdm.auto import tqdm

from couple.console import console
from couple.progress import report

_LOG_SECONDS = 10
_WEIGHTS = [
    name + index for name in ("model.safetensors", "pytorch_model.bin") for index in ("", ".index.json")
]


class DownloadBar(tqdm):
    """The bar of a download. Unlike the hub's own it also shows in a log, there with few updates."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        options["disable"] = console().quiet or bool(huggingface_hub.constants.HF_HUB_DISABLE_PROGRESS_BARS)
        if not console().is_terminal:
            options["mininterval"] = _LOG_SECONDS
        super().__init__(*arguments, **options)

    def update(self, n: float | None = 1) -> bool | None:
        shown = super().update(n)
        report("Downloading", int(self.n), self.total)
        return shown


def complete(name: str, revision: str | None, files: Iterable[str]) -> bool:
    """Downloads those of a model's optional files that the cache lacks, and tells whether there were any.

    They come before the weights, so a model whose weights are here needs no network.
    """
    config = None if Path(name).is_dir() else _cached(name, revision, "config.json")
    if not isinstance(config, str):
        return False
    commit = Path(config).parent.name
    if any(isinstance(_cached(name, commit, file), str) for file in _WEIGHTS):
        return False
    lacking = [file for file in dict.fromkeys(files) if _cached(name, commit, file) is None]
    return sum(_download(name, commit, file) for file in lacking) > 0


def _download(name: str, commit: str, file: str) -> bool:
    """Returns whether the hub has the file."""
    try:
        huggingface_hub.hf_hub_download(name, file, revision=commit)
    except RemoteEntryNotFoundError:
        return False
    except LocalEntryNotFoundError as error:
        # A mirror's plain 404 lacks the hub's error code, and so looks like a lost connection.
        if isinstance(error.__cause__, HfHubHTTPError) and error.__cause__.response.status_code == 404:
            return False
        raise
    return True


def _cached(name: str, revision: str | None, file: str) -> object:
    """A path, a mark that the hub lacks the file, or None."""
    return huggingface_hub.try_to_load_from_cache(name, file, revision=revision)
