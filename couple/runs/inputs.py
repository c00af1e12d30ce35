"""A run's inputs/ folder, into which `add-language` writes. The user may keep files of their own there."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from couple.runs import checkpoint
from langbins.errors import InputError

INPUTS = "inputs"
# The rows that are held out, the spec of the last round, what a resume must repeat, and all the rounds.
VALID, LAST_SPEC, OPTIONS, ROUNDS = "valid.jsonl", "spec.json", "options.json", "rounds.json"
# The checksums of all that couple has written there, one a line.
_WRITTEN = ".written"


def write_inputs(folder: Path, files: Mapping[str, str]) -> None:
    """Writes texts by name, and replaces no file but one that couple wrote and nobody has changed."""
    sums = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in files.items()}
    known = _written(folder) | set(sums.values())
    for path in (folder / name for name in files):
        if path.exists() and not (path.is_file() and checkpoint.checksum(path) in known):
            raise InputError(
                f"{path} would be replaced, and couple did not write what it holds. "
                "Move it, or use another --output."
            )
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise checkpoint.unwritable(folder, error) from None
    checkpoint.replace_text(folder / _WRITTEN, "".join(f"{each}\n" for each in sorted(known)))
    for name, text in files.items():
        checkpoint.replace_text(folder / name, text)


def round_folder(run: Path, index: int) -> Path:
    return run / INPUTS / f"round-{index + 1}"


def is_round(folder: Path | str) -> bool:
    return Path(folder).match(f"{INPUTS}/round-*")


def round_folders(run: Path) -> list[Path]:
    return sorted(run.glob(f"{INPUTS}/round-*"))


def own_inputs(run: Path) -> dict[str, Path]:
    """The corpora and rounds that couple wrote there, by their path from the run's folder."""
    corpora = [path for path in run.glob(f"{INPUTS}/*.jsonl") if is_written(path, run / INPUTS)]
    return {f"{INPUTS}/{path.name}": path for path in (*corpora, *round_folders(run))}


def is_written(path: Path, folder: Path) -> bool:
    """True if a file in the folder is as couple wrote it."""
    written = _written(folder)
    return path.name == _WRITTEN or (
        bool(written) and path.is_file() and checkpoint.checksum(path) in written
    )


def _written(folder: Path) -> set[str]:
    return (
        set((folder / _WRITTEN).read_text(encoding="utf-8").split())
        if (folder / _WRITTEN).exists()
        else set()
    )
