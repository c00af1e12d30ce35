"""A corpus's `translate`: a machine-made side, for back-translation and for teaching through a pivot."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from couple.console import say
from couple.data.corpora import Entry
from couple.models.blueprint import Source
from couple.models.building import restore
from couple.models.framing import Framing
from couple.models.source import pinned_revision
from couple.runs import checkpoint
from couple.runs.opening import is_saved, plain_system, read_saved, weights_folder
from couple.spec.schema import MachineSide, ModelSpec, RunModel, Spec
from couple.team import Team
from couple.translate.engine import TorchEngine
from couple.translate.translator import Decoding, Remarks, Translator
from langbins.bins import Direction
from langbins.errors import InputError
from langbins.languages import best_match
from langbins.store import Store
from langbins.table import Column, digest

# Translations are stored a chunk at a time, so a killed job loses one chunk at most.
_CHUNK_ROWS = 2000


def with_machine_side(entry: Entry, spec: Spec, store: Store, team: Team) -> Entry:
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
    teacher = _Teacher(side, spec, team)
    texts = _translations(table.columns[own], teacher, store)
    return Entry(entry.spec, store.with_column(table, target, texts, digest(own, teacher.key)))


class _Teacher:
    """The model that translates. It is loaded only if something is left to translate."""

    def __init__(self, side: MachineSide, spec: Spec, team: Team) -> None:
        self.side, self._team = side, team
        self._model = spec.models.get(side.with_) or ModelSpec.model_validate({"from": side.with_})
        origin = self._model.from_
        if origin is None:
            raise InputError(
                f'"translate" cannot use "{side.with_}", which is not trained yet. Name a pretrained model or a run.'
            )
        self._route = f"{origin.model}:{origin.model}" if isinstance(origin, RunModel) else None
        path = Path(origin.run if isinstance(origin, RunModel) else origin)
        self._saved = weights_folder(path) if isinstance(origin, RunModel) or is_saved(path) else None
        self.key = digest(self._content(path), self._route, self._model.prompt, side.direction, side.beams)

    def _content(self, path: Path) -> object:
        if self._saved:
            return checkpoint.read_json(self._saved / checkpoint.CHECKSUMS)["sha256"][checkpoint.WEIGHTS]
        if path.is_dir():
            return [checkpoint.checksum(file) for file in sorted(path.iterdir()) if file.is_file()]
        return [str(path), pinned_revision(Source(name=str(path), revision=self._model.revision))]

    @cached_property
    def _loaded(self) -> tuple[Translator, Framing]:
        direction = Direction(*self.side.direction.split(":"))
        if self._saved:
            system = restore(read_saved(self._saved))
        else:
            system = plain_system(self._model, [direction.source], [direction.target])
        translator = Translator(system.coupling, TorchEngine(system.to(self._team.device)))
        return translator, translator.framing(direction, self._route)

    def translate(self, lines: list[str], remarks: Remarks) -> list[str]:
        translator, framing = self._loaded
        return translator.run(lines, framing, Decoding(self.side.beams), remarks)


def _translations(column: Column, teacher: _Teacher, store: Store) -> Iterator[str]:
    say(
        f"Translating {column.name} with {teacher.side.with_}: {len(column):,} rows, {teacher.side.direction}"
    )
    remarks = Remarks()
    for start in range(0, len(column), _CHUNK_ROWS):
        lines = [column[row] for row in range(start, min(start + _CHUNK_ROWS, len(column)))]
        remarks.lines = start

        def build(folder: Path, lines: list[str] = lines) -> None:
            (folder / "lines.json").write_text(
                checkpoint.as_text(teacher.translate(lines, remarks)), encoding="utf-8"
            )

        yield from checkpoint.read_json(
            store.entry(["translations", teacher.key, digest(lines)], build) / "lines.json"
        )
    remarks.lines = len(column)
    remarks.say(f"{column.name}: ")
