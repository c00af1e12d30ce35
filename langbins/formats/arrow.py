"""Reads Parquet and Arrow files, and data sets of the `datasets` library."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from langbins.corpus import Corpus, Unit
from langbins.errors import InputError
from langbins.formats.records import Record, read_records

EXTENSIONS = (".parquet", ".arrow", ".feather")

_BATCH_ROWS = 4096
_LOG_IN = "log in with `hf auth login` or set HF_TOKEN"
# By what the error of `datasets` says, since its classes do not tell these apart.
_REMEDIES = {
    r"gated (dataset|repo)": f"Accept its terms on its page on the Hugging Face Hub, then {_LOG_IN}.",
    r"scripts are no longer supported": (
        "`datasets` no longer runs a data set's loading script. Name a copy that holds data files, "
        "such as openlanguagedata/flores_plus for FLORES, or download its files and give them as `path`."
    ),
    r"cannot be accessed": f"Check `dataset`. If it is private, {_LOG_IN}.",
    r"Couldn't reach": "Load it once with a network, as `couple check` does, or give a folder as `dataset`.",
    r"": "Check `dataset`, `subset` and `split`.",
}


def recognises(head: bytes, text: str) -> bool:
    return head.startswith((b"PAR1\x15", b"ARROW1\0", b"\xff\xff\xff\xff"))


def read(corpus: Corpus) -> Iterator[Unit]:
    return read_records(corpus, records(corpus))


def records(corpus: Corpus) -> Iterator[tuple[int, Record]]:
    return enumerate(_dataset_records(corpus) if corpus.dataset else _file_records(corpus.paths[0]), 1)


def dataset_files(corpus: Corpus) -> list[tuple[str, Path]]:
    """Lists the files that hold a data set's rows, under names that do not change when it moves."""
    folder = Path(corpus.name)
    if not folder.is_dir():
        with _dataset_errors(corpus):
            return [("", Path(file["filename"])) for file in _load(corpus).cache_files]
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    # `Dataset.map` leaves its caches in the folder.
    return sorted(item for item in files.items() if not (item[0][0] == "." or item[1].match("cache-*.arrow")))


def _file_records(path: Path) -> Iterator[Record]:
    import pyarrow

    try:
        with path.open("rb") as file:
            for batch in _batches(file):
                for start in range(0, len(batch), _BATCH_ROWS):
                    yield from batch.slice(start, _BATCH_ROWS).to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path} is not a whole Parquet or Arrow file ({error}). Copy it again.") from None


def _batches(file: Any) -> Iterable[Any]:
    from pyarrow import ipc, parquet

    if file.peek(6).startswith(b"PAR1"):
        return parquet.ParquetFile(file).iter_batches(_BATCH_ROWS)
    if file.peek(6).startswith(b"ARROW1"):
        reader = ipc.open_file(file)
        return map(reader.get_batch, range(reader.num_record_batches))
    return ipc.open_stream(file)


def _dataset_records(corpus: Corpus) -> Iterator[Record]:
    with _dataset_errors(corpus):
        for batch in _load(corpus).with_format("arrow").iter(_BATCH_ROWS):
            yield from batch.to_pylist()


def _load(corpus: Corpus) -> Any:
    import datasets

    folder = Path(corpus.name)
    if (folder / "state.json").is_file() or (folder / "dataset_dict.json").is_file():
        loaded = datasets.load_from_disk(corpus.name)
        if corpus.subset or (corpus.split and not isinstance(loaded, dict)):
            raise InputError("a saved data set has no such parts")
    else:
        # A folder is streamed, so that no cached copy outlives a change. A download then works offline.
        loaded = datasets.load_dataset(corpus.name, corpus.subset, streaming=folder.is_dir())
    if not isinstance(loaded, dict):
        return loaded
    split = corpus.split or (next(iter(loaded)) if len(loaded) == 1 else "train")
    if split not in loaded:
        raise InputError(f"it has no split {split!r}, only {', '.join(loaded)}")
    return loaded[split]


@contextmanager
def _dataset_errors(corpus: Corpus) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # `datasets` lets through those of the hub, the network and every parser
        cause = str(error).rstrip(".")
        remedy = next(remedy for sign, remedy in _REMEDIES.items() if re.search(sign, cause))
        raise InputError(f"Cannot load the data set {corpus.name}: {cause}. {remedy}") from error
