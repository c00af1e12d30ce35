"""A corpus's `translate`: a machine-made side, for back-translation and for teaching through a pivot."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from couple.console import say, warn
from couple.distributed.group import ProcessGroup
from couple.models.build.pretrained import under_first_rules
from couple.models.build.system import plain_system
from couple.models.config import Manifest
from couple.models.framing import Framing
from couple.models.restore import restore
from couple.models.system import System
from couple.prepare.corpora import Entry
from couple.progress import report
from couple.runs import checkpoint
from couple.runs.artifact import Artifact
from couple.spec.schema import MachineSide, ModelSpec, RunModel, Spec
from couple.translate.engine import TorchEngine
from couple.translate.loading import fold_adapters, open_translator
from couple.translate.translator import Decoding, Remarks, Translator
from langbins.corpus import Note
from langbins.directions import Direction, Route
from langbins.errors import InputError
from langbins.languages import best_match
from langbins.store import Store
from langbins.table import Column, digest

# Translations are stored a chunk at a time, so a killed job loses one chunk at most.
CHUNK_ROWS = 1000
_LINES = "lines.json"
_REMARKS = "remarks.json"
_REMARKED_LINES = ("too_long", "cut", "unwritable")


def with_machine_side(
    entry: Entry, spec: Spec, store: Store, group: ProcessGroup, locations: Mapping[str, str], rules: int
) -> Entry:
    """`rules` are the text rules of a teacher that is a plain model. A run has its own."""
    side, table = entry.spec.translate, entry.table
    if side is None:
        return entry
    source, target = side.direction.split(":")
    own = best_match(source, table.columns)
    if own is None or target in table.columns:
        problem = f"has no {source}" if own is None else f"already has {target}"
        raise InputError(
            f"{table.name} cannot be translated {side.direction}: it {problem}. Its languages are "
            f'{", ".join(table.columns)}. Correct "direction", or choose its "languages".'
        )
    column, teacher = table.columns[own], _Teacher(side, spec, group, locations, rules)
    chunks = _translated_chunks(column, teacher, store, group)
    texts = chain.from_iterable(checkpoint.read_json(folder / _LINES) for folder in chunks)
    table = store.with_column(table, target, texts, digest(own, teacher.key))
    remarks = _remarks(chunks, len(table)).messages()
    notes = [Note(f"in translating it {side.direction}, {text}", is_warning=True) for text in remarks]
    return replace(entry, table=replace(table, notes=table.notes + notes))


class _Teacher:
    """The model that translates. It is loaded only if something is left to translate."""

    def __init__(
        self, side: MachineSide, spec: Spec, group: ProcessGroup, locations: Mapping[str, str], rules: int
    ) -> None:
        self.side, self._device = side, group.device
        self._model = spec.models.get(side.with_) or ModelSpec.model_validate({"from": side.with_})
        origin = self._model.from_ or ""
        self._name = origin.model if isinstance(origin, RunModel) else None
        self._artifact = Artifact.named(origin.run if isinstance(origin, RunModel) else origin, locations)
        self.key = digest(self._content(), self._name, self._model.prompt, side.direction, side.beams)
        self._rules = rules
        if rules > 1:
            self.key = digest(self.key, rules)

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
            # Folding changes the rounding, and an old run must get the text that it began with.
            if self._rules > 1:
                fold_adapters(system)
        else:
            system = plain_system(self._model, [direction.source], [direction.target])
            model = system.models["anchor"]
            if self._rules == 1:
                manifest = Manifest(models={"anchor": under_first_rules(model.config, model.assets)})
                system = System(system.models, manifest)
            known = model.assets.published_languages()
            if any(own and not best_match(code, own) for code, own in zip(direction, known, strict=True)):
                warn(f"{self.side.with_} is not known to translate {direction}. Look at what it makes.")
        router = system.router
        # A model that knows one of the two languages is helped by the others of its run.
        own = Route(self._name, self._name) if self._name and self._name in router.tokenizers else None
        route = str(own) if own and router.serves(own, direction) else None
        translator = Translator(router, TorchEngine(system.to(self._device)))
        return translator, translator.framing(direction, route)

    def translate(self, lines: list[str], remarks: Remarks, progress: Callable[[float], None]) -> list[str]:
        try:
            translator, framing = self._loaded
        except InputError as error:
            raise InputError(f"{self.side.with_} cannot translate {self.side.direction}. {error}") from None
        decoding = Decoding(self.side.beams, first_rules=self._rules == 1)
        return translator.run(lines, framing, decoding, remarks, progress)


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
