"""A corpus's `translate`: a machine-made side, for back-translation and for teaching through a pivot."""

import gc
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice, repeat
from pathlib import Path

from couple.console import say, warn
from couple.devices.precision import Precision
from couple.distributed.group import ProcessGroup
from couple.models.build.system import plain_system
from couple.models.framing import Framing
from couple.models.restore import restore
from couple.prepare.corpora import Entry
from couple.progress import report
from couple.runs import checkpoint, migrations
from couple.runs.artifact import Artifact
from couple.runs.run import Run
from couple.spec.schema import FORMAT_VERSION, MachineSide, ModelSpec, RunModel, Spec
from couple.translate.engine import TorchEngine
from couple.translate.loading import fold_adapters, open_translator
from couple.translate.translator import Decoding, Remarks, Translator
from langbins.atomic import whole_file
from langbins.corpus import Note
from langbins.directions import Direction, Route
from langbins.errors import InputError
from langbins.languages import best_match
from langbins.store import Store
from langbins.table import Column, digest

# Translations are stored a chunk at a time, so a killed job loses one chunk at most.
CHUNK_ROWS = 1000
_NOTE = "in translating it"
_LINES = "lines.json"
_REMARKS = "remarks.json"
_REMARKED_LINES = ("too_long", "cut", "unwritable")


def with_machine_text(
    entries: Sequence[Entry],
    spec: Spec,
    store: Store,
    group: ProcessGroup,
    locations: Mapping[str, str],
    resumed: Path | None,
) -> list[Entry]:
    """Adds each corpus's machine-made side. A run that goes on from the checkpoint `resumed` has its own."""
    found = []
    for index, entry in enumerate(entries):
        if side := entry.spec.translate:
            kept = resumed and with_kept_text(entry, index, Run(resumed.parents[1]), store)
            entry = kept or _translated(entry, _Teacher(side, spec, group, locations, resumed), store, group)
            gc.collect()  # The teacher's modules refer to themselves.
        found.append(entry)
    return found


def keep_machine_text(entries: Sequence[Entry], run: Run, *, replace: bool) -> None:
    """Writes it into the run: a line with the notes on the corpus, and then a line for each row."""
    for index, entry in enumerate(entries):
        path, side = _kept_file(run, index), entry.spec.translate
        if not side or (path.exists() and not replace):
            continue
        notes = [note for note in entry.table.notes if note.text.startswith(_NOTE)]
        try:
            path.parent.mkdir(exist_ok=True)
            with whole_file(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
                for value in chain([notes], entry.table.columns[side.direction.split(":")[1]]):
                    file.write(json.dumps(value, ensure_ascii=False) + "\n")
        except OSError as error:
            raise checkpoint.unwritable(path, error) from None


def with_kept_text(entry: Entry, index: int, run: Run, store: Store) -> Entry | None:
    """The run's training corpus `index` with the machine-made side that the run keeps, if it keeps one."""
    path, side, table = _kept_file(run, index), entry.spec.translate, entry.table
    if not (side and path.exists()):
        return None
    with path.open("rb") as file:
        try:
            values = map(json.loads, file)
            notes = [Note(*note) for note in next(values, [])]
            # A corpus with other rows than it had is refused later, by its fingerprint.
            texts = islice(chain(values, repeat("")), len(table))
            table = store.with_column(table, side.direction.split(":")[1], texts, checkpoint.checksum(path))
        except (json.JSONDecodeError, UnicodeError, TypeError):
            raise InputError(f"{path} is damaged. Delete it, and it is translated again.") from None
    return replace(entry, table=replace(table, notes=table.notes + notes))


def _kept_file(run: Run, index: int) -> Path:
    return run.machine_text / f"train-{index}.jsonl"


def _translated(entry: Entry, teacher: "_Teacher", store: Store, group: ProcessGroup) -> Entry:
    side, table = teacher.side, entry.table
    source, target = side.direction.split(":")
    own = best_match(source, table.columns)
    if own is None or target in table.columns:
        problem = f"has no {source}" if own is None else f"already has {target}"
        raise InputError(
            f"{table.name} cannot be translated {side.direction}: it {problem}. Its languages are "
            f'{", ".join(table.columns)}. Correct "direction", or choose its "languages".'
        )
    chunks = _translated_chunks(table.columns[own], teacher, store, group)
    texts = chain.from_iterable(checkpoint.read_json(folder / _LINES) for folder in chunks)
    table = store.with_column(table, target, texts, digest(own, teacher.key))
    remarks = _remarks(chunks, len(table)).messages()
    notes = [Note(f"{_NOTE} {side.direction}, {text}", is_warning=True) for text in remarks]
    return replace(entry, table=replace(table, notes=table.notes + notes))


class _Teacher:
    """The model that translates. It is loaded only if something is left to translate."""

    def __init__(
        self,
        side: MachineSide,
        spec: Spec,
        group: ProcessGroup,
        locations: Mapping[str, str],
        resumed: Path | None,
    ) -> None:
        self.side, self._device = side, group.device
        self._model = spec.models.get(side.with_) or ModelSpec.model_validate({"from": side.with_})
        origin = self._model.from_ or ""
        self._name = origin.model if isinstance(origin, RunModel) else None
        self._artifact = Artifact.named(origin.run if isinstance(origin, RunModel) else origin, locations)
        key = digest(self._content(), self._name, self._model.prompt, side.direction, side.beams)
        # Nodes with different GPUs must share one text, so the two half precisions count as one.
        is_half = Precision.for_translation(self._device, False).products != "fp32"
        self.key = digest(key, FORMAT_VERSION, is_half)
        if resumed and migrations.lacks_machine_text(resumed):
            self.key = migrations.teacher_key_1(key, resumed)

    def _content(self) -> list[str | None]:
        sums = self._artifact.checksums(self._model.revision)
        return [*sums.values()] if self._artifact.path.is_dir() else [*sums, *sums.values()]

    @cached_property
    def _loaded(self) -> tuple[Translator, Framing]:
        direction = Direction(*self.side.direction.split(":"))
        if self._artifact.export:
            translator = open_translator([replace(self._artifact, locations={})], ProcessGroup(self._device))
            return translator, translator.framing(direction)
        if self._name or self._artifact.kind != "model":
            system = restore(self._artifact.state())
            fold_adapters(system)
        else:
            system = plain_system(self._model, [direction.source], [direction.target])
            known = system.models["anchor"].assets.published_languages()
            if any(own and not best_match(code, own) for code, own in zip(direction, known, strict=True)):
                warn(f"{self.side.with_} is not known to translate {direction}. Look at what it makes.")
        router = system.router
        # A model that knows one of the two languages is helped by the others of its run.
        own = Route(self._name, self._name) if self._name and self._name in router.tokenizers else None
        route = str(own) if own and router.serves(own, direction) else None
        translator = Translator(router, TorchEngine(system.for_translation(self._device)))
        return translator, translator.framing(direction, route)

    def translate(self, lines: list[str], remarks: Remarks, progress: Callable[[float], None]) -> list[str]:
        try:
            translator, framing = self._loaded
        except InputError as error:
            raise InputError(f"{self.side.with_} cannot translate {self.side.direction}. {error}") from None
        return translator.run(lines, framing, Decoding(self.side.beams), remarks, progress)


def _translated_chunks(column: Column, teacher: _Teacher, store: Store, group: ProcessGroup) -> list[Path]:
    """Chunks are keyed by their text, so a corpus that has grown keeps those that it had."""
    label = f"Translating {column.name}, {teacher.side.direction}, with {teacher.side.with_}"
    starts, hashes = range(0, len(column), CHUNK_ROWS), column.hashes
    done: float | None = None

    def advance(lines: float) -> None:
        nonlocal done
        done = (done or 0) + lines
        report(label, round(done), len(column))

    def chunk(start: int) -> Path:
        rows = range(len(column))[start : start + CHUNK_ROWS]

        def build(folder: Path) -> None:
            nonlocal done
            if done is None:
                say(f"{label}: from row {start + 1:,} of {len(column):,}")
            done = start
            remarks = Remarks()
            lines = teacher.translate([column[row] for row in rows], remarks, advance)
            counts = {name: getattr(remarks, name) for name in (*_REMARKED_LINES, "unreadable")}
            for name, content in ((_LINES, lines), (_REMARKS, counts)):
                (folder / name).write_text(checkpoint.as_text(content), encoding="utf-8")

        texts = hashes[rows.start : rows.stop].tobytes().hex()
        return store.entry(["translations", teacher.key, texts], build)

    # Each process starts with its own share, and then finds the others' in the store.
    for start in starts[group.rank :: group.size]:
        chunk(start)
    return [chunk(start) for start in starts]


def _remarks(chunks: list[Path], rows: int) -> Remarks:
    remarks = Remarks(lines=rows)
    for index, folder in enumerate(chunks):
        stored = checkpoint.read_json(folder / _REMARKS)
        remarks.unreadable.update(stored["unreadable"])
        for name in _REMARKED_LINES:
            getattr(remarks, name).extend(index * CHUNK_ROWS + line for line in stored[name])
    return remarks
