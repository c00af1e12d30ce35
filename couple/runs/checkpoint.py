"""A checkpoint's files: written whole or not at all, and checked against their checksums when read."""

import errno
import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from couple.spec.schema import FORMAT_VERSION
from langbins.errors import InputError

if TYPE_CHECKING:
    from torch import Tensor

SYSTEM = "system.json"
WEIGHTS = "weights.safetensors"
OPTIMIZER = "optimizer.safetensors"
STATE = "state.json"
SPEC = "coupling.json"
CHECKSUMS = "checksums.json"
PARTIAL = ".partial-"
# How SMB, FUSE and Windows refuse to sync a folder.
_NO_FOLDER_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EACCES)


def write(folder: Path, files: Mapping[str, Any]) -> None:
    """`files` maps a name to tensors by name, for *.safetensors, or else to a JSON value."""
    from safetensors import SafetensorError

    try:
        with whole(folder) as partial:
            for name, content in files.items():
                _write_file(partial / name, content)
            seal(partial)
    except (OSError, SafetensorError) as error:
        raise InputError(
            f"Cannot save {folder}: {getattr(error, 'strerror', None) or error}. Earlier checkpoints are "
            "intact. Make room on the disk, then run the same command again."
        ) from None


def seal(folder: Path) -> None:
    """Lists every file in the folder with its checksum, under the format version."""
    files = {
        path.relative_to(folder).as_posix(): checksum(path)
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }
    _write_file(folder / CHECKSUMS, {"format_version": FORMAT_VERSION, "sha256": files})


@contextmanager
def whole(folder: Path) -> Iterator[Path]:
    """A folder to fill. It takes its name, in place of any that had it, once all of it is on the disk."""
    partial = folder.with_name(PARTIAL + folder.name)
    shutil.rmtree(partial, ignore_errors=True)
    try:
        has_parent = folder.parent.exists()
        partial.mkdir(parents=True)
        if not has_parent:
            sync(folder.parent.parent)
        yield partial
        for path in [*partial.rglob("*"), partial]:
            sync(path)
        remove(folder)
        partial.rename(folder)
        sync(folder.parent)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def remove(folder: Path) -> None:
    """Renames first, so that a kill never leaves half a checkpoint under its name."""
    if folder.exists():
        # NFS keeps a file that a reader has open, and so its folder. The next start clears that away.
        shutil.rmtree(folder.rename(folder.with_name(PARTIAL + secrets.token_hex(8))), ignore_errors=True)


def replace_text(path: Path, text: str) -> None:
    partial = path.with_name(PARTIAL + path.name)
    try:
        partial.write_text(text, encoding="utf-8")
        sync(partial)
        partial.replace(path)
        sync(path.parent)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise unwritable(path, error) from None


def unwritable(path: Path, error: OSError) -> InputError:
    return InputError(
        f"Cannot write {path}: {error.strerror}. Make room or fix its rights, then run the command again."
    )


def sync(path: Path) -> None:
    try:
        descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if not (path.is_dir() and error.errno in _NO_FOLDER_SYNC):
            raise


def damage(folder: Path, skip: Collection[str] = ()) -> str | None:
    """What is wrong with a checkpoint, if anything. `skip` names files that the reader does not need."""
    try:
        listed = read_json(folder / CHECKSUMS)
        version, sums = int(listed["format_version"]), dict(listed["sha256"])
    except (OSError, ValueError, KeyError, TypeError):
        return f"{CHECKSUMS} is missing or unreadable"
    if version > FORMAT_VERSION:
        raise InputError(
            f"{folder} has format version {version}, from a later release. Upgrade couple to open it."
        )
    for name, expected in sums.items():
        if name in skip:
            continue
        if not (folder / name).is_file():
            return f"{name} is missing"
        try:
            found = checksum(folder / name)
        except OSError as error:
            # The file may well be whole, so a resume must not give it up for an older one.
            raise InputError(
                f"Cannot read {folder / name}: {error.strerror}. Fix its rights, or delete the checkpoint."
            ) from None
        if found != expected:
            return f"{name} does not match its checksum"
    return None


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_tensors(path: Path) -> dict[str, "Tensor"]:
    from safetensors.torch import load_file

    return load_file(path)


def as_text(value: Any) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def _write_file(path: Path, content: Any) -> None:
    if path.suffix == ".safetensors":
        from safetensors.torch import save_file

        save_file({name: tensor.contiguous() for name, tensor in content.items()}, path)
        # safetensors leaves a file to its owner alone, and a run is often shared within a group.
        # Some mounts have no modes.
        with suppress(OSError):
            path.chmod(path.parent.stat().st_mode & 0o666)
    else:
        path.write_text(as_text(content), encoding="utf-8")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
