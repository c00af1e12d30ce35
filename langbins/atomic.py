"""Writes files and folders so that they appear whole or not at all, wherever the process is killed."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from langbins.errors import InputError

# What is still being written, or is being removed, has a name that begins so.
PARTIAL = ".partial-"
# How SMB, FUSE and Windows refuse to sync a folder.
_NO_FOLDER_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EACCES)


@contextmanager
def whole_folder(folder: Path, *, replace: bool = True) -> Iterator[Path]:
    """Yields a folder to fill, which takes the name `folder` once all of it is on the disk.

    With `replace` it takes the place of any folder of that name, so the caller must hold a lock. Without,
    the system refuses if anything but an empty folder lies there by then.
    """
    partial = folder.with_name(PARTIAL + (folder.name if replace else secrets.token_hex(8)))
    shutil.rmtree(partial, ignore_errors=True)
    try:
        has_parent = folder.parent.exists()
        partial.mkdir(parents=True)
        if not has_parent:
            sync(folder.parent.parent)
        yield partial
        for path in [*partial.rglob("*"), partial]:
            sync(path)
        if replace:
            remove_folder(folder)
        elif folder.is_dir():
            folder.rmdir()  # Windows renames nothing over a folder, not even an empty one
        partial.rename(folder)
        sync(folder.parent)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yields a path to write to. Once all of it is on the disk, it takes the place and the mode of `path`."""
    partial = path.with_name(PARTIAL + path.name)
    try:
        if path.is_file():
            # The old file may be private, and then the new text is too while it is written.
            partial.unlink(missing_ok=True)
            partial.touch(0o600)
        yield partial
        sync(partial)
        with suppress(OSError):  # There is no old file, or the mount has no modes.
            shutil.copymode(path, partial)
        partial.replace(path)
        sync(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def require_new(path: Path, *, overwrite: bool) -> None:
    """Refuses an output that would replace a file's content. An empty file, a pipe or a device has none."""
    if not overwrite and os.path.isfile(path) and path.stat().st_size:  # noqa: PTH113 (it never raises)
        raise InputError(f"{path} exists. Choose another name, or add --overwrite to replace it.")


def remove_folder(folder: Path) -> None:
    """Removes a folder. It renames it first, so that a kill never leaves half a folder under its name."""
    if folder.exists():
        # NFS keeps a file that a reader has open, and so its folder. The next start clears that away.
        shutil.rmtree(folder.rename(folder.with_name(PARTIAL + secrets.token_hex(8))), ignore_errors=True)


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
