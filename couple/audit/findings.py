"""What an audit found: the content of `couple check --json` and of a run's audit.json. It needs no torch."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel

from couple.console import listed_characters, say, warn
from couple.prepare.estimate import Memory
from langbins.errors import InputError
from langbins.table import DROP_EXAMPLES

_SHOWN_TEXT = 80
_DROP_DIRECTIONS = 2
_OTHER_DIRECTIONS = 24


class Sample(BaseModel):
    """A line of a corpus, shown as an example."""

    corpus: str
    line: int
    text: str


class CorpusFacts(BaseModel):
    """A corpus's use, languages and size."""

    name: str
    use: Literal["train", "valid"]
    languages: list[str]
    machine_made: list[str]
    rows: int
    # Texts that were brought into normal form.
    normalised: int


class DropFacts(BaseModel):
    """The rows of one corpus and direction that were dropped for one reason."""

    corpus: str
    # None where the reader left the rows out of every direction.
    direction: str | None
    reason: str
    rows: int
    examples: list[Sample]


class ModelFacts(BaseModel):
    """A model's origin, languages and parameter counts."""

    name: str
    origin: str
    reads: list[str]
    writes: list[str]
    trainable: int
    frozen: int


class BinFacts(BaseModel):
    """A bin's size, and its share of the rows that an epoch draws."""

    stages: list[int]
    direction: str
    route: str
    rows: int
    machine_made: int
    tokens: int
    share: float
    # Rows by variety of the source and of the target, under names such as "liv east".
    varieties: dict[str, int] = {}


class DirectionFacts(BaseModel):
    """A direction's status after training, and the rows and tokens of all its bins."""

    direction: str
    status: Literal["trained", "pretrained", "zero-shot", "unavailable"]
    route: str | None
    rows: int
    tokens: int
    valid_rows: int
    # Why it is unavailable, or is not trained though its data is there.
    reason: str | None


class Spelling(BaseModel):
    """How a model's tokenizer takes one language's training text."""

    model: str
    language: str
    side: Literal["source", "target"]
    tokens_per_word: float
    lost_share: float
    lost: dict[str, int]
    example: Sample | None


class Stray(BaseModel):
    """Letters of another script than the language's, and their share of all letters."""

    corpus: str
    language: str
    expected: str
    found: str
    share: float
    letters: dict[str, int]
    example: Sample


class Table(NamedTuple):
    """A table for the terminal or the report."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


class Audit(BaseModel):
    """All that is known of a run before its first step."""

    models: list[ModelFacts]
    bins: list[BinFacts]
    directions: list[DirectionFacts]
    corpora: list[CorpusFacts]
    drops: list[DropFacts]
    spelling: list[Spelling]
    scripts: list[Stray]
    memory: Memory
    notes: list[str]
    warnings: list[str]
    # Why training will not start.
    refusals: list[str]

    def warn_or_refuse(self) -> None:
        for note in self.notes:
            say(note)
        for warning in self.warnings:
            warn(warning)
        if self.refusals:
            raise InputError("\n".join(self.refusals))

    def tables(self) -> list[Table]:
        """All but the models and bins, and the messages. A table without rows is left out."""
        tables = [
            *self._corpus_tables(),
            *self._text_tables(),
            *self._direction_tables(),
            self._memory_table(),
        ]
        return [table for table in tables if table.rows]

    def _corpus_tables(self) -> Iterator[Table]:
        def languages(corpus: CorpusFacts) -> str:
            made = corpus.machine_made
            return " ".join(f"{code} (machine-made)" if code in made else code for code in corpus.languages)

        yield Table(
            "Corpora",
            ("corpus", "use", "languages", "rows", "texts normalised"),
            [(each.name, each.use, languages(each), each.rows, each.normalised) for each in self.corpora],
        )
        # In a multi-way corpus, one bad cell costs many directions the same row.
        alike: dict[tuple[str, str], list[DropFacts]] = {}
        for drop in self.drops:
            alike.setdefault((drop.corpus, drop.reason), []).append(drop)
        yield Table(
            "Dropped rows",
            ("corpus", "directions", "reason", "rows", "examples"),
            [
                (
                    corpus,
                    _listed([drop.direction or "all" for drop in drops], _DROP_DIRECTIONS),
                    reason,
                    sum(drop.rows for drop in drops),
                    _shown(*_on_distinct_lines(drops)),
                )
                for (corpus, reason), drops in alike.items()
            ],
        )

    def _text_tables(self) -> Iterator[Table]:
        sides: dict[tuple[str, ...], list[str]] = {}
        for each in self.spelling:
            facts = (f"{each.tokens_per_word:.2f}", percent(each.lost_share), listed_characters(each.lost))
            sides.setdefault((each.model, each.language, *facts), []).append(each.side)
        yield Table(
            "Tokenizers",
            ("model", "language", "side", "tokens a word", "lost", "lost characters"),
            [(*row[:2], "both" if len(own) > 1 else own[0], *row[2:]) for row, own in sides.items()],
        )
        yield Table(
            "Unexpected scripts",
            ("corpus", "language", "expected", "found", "letters", "example"),
            [
                (one.corpus, one.language, one.expected, one.found, percent(one.share), _shown(one.example))
                for one in self.scripts
            ],
        )

    def _direction_tables(self) -> Iterator[Table]:
        yield Table(
            "Directions that this run trains",
            ("direction", "route", "rows", "tokens", "validation rows"),
            [
                (one.direction, one.route, one.rows, one.tokens, one.valid_rows)
                for one in self.directions
                if one.rows
            ],
        )
        alike: dict[tuple[str, str], list[str]] = {}
        for one in self.directions:
            if not one.rows:
                how = one.reason if one.status == "unavailable" else f"on {one.route}"
                alike.setdefault((one.status, how or ""), []).append(one.direction)
        yield Table(
            "Other directions",
            ("status", "directions", "route or reason"),
            [
                (status, _listed(directions, _OTHER_DIRECTIONS), how)
                for (status, how), directions in sorted(alike.items())
            ],
        )

    def _memory_table(self) -> Table:
        sizes = self.memory.model_dump(exclude={"tokens"})
        title = f"Memory of one process, estimated for sub-batches of {self.memory.tokens:,} tokens"
        return Table(title, list(sizes), [[f"{size / 1e6:,.0f} MB" for size in sizes.values()]])


def percent(share: float) -> str:
    return "<0.01%" if 0 < share < 1e-4 else f"{share:.2%}"


def _listed(names: Sequence[str], most: int) -> str:
    return " ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def _on_distinct_lines(drops: Sequence[DropFacts]) -> list[Sample]:
    by_line = {sample.line: sample for drop in reversed(drops) for sample in drop.examples}
    return [by_line[line] for line in sorted(by_line)[:DROP_EXAMPLES]]


def _shown(*samples: Sample) -> str:
    """A pair's sides are cut alike, since the fault is often in the second."""
    lines = []
    for sample in samples:
        sides = sample.text.split(" → ", 1)
        room = _SHOWN_TEXT // len(sides)
        lines.append(
            f"line {sample.line}: " + " → ".join(side[:room] + "…" * (len(side) > room) for side in sides)
        )
    return "\n".join(lines)
