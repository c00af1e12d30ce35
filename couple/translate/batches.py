"""Decodes sentences with an engine, in batches of similar length."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Union

import numpy as np

from couple.decoding.constraint import Constraint
from couple.decoding.outputs import Output, length_cap
from couple.models.framing import Framing
from couple.models.routing import Router
from couple.text import sentences
from couple.text.copying import Labelled
from couple.translate.jobs import Answers, Constrained, Hypothesis
from langbins.store.cleaning import normalise

if TYPE_CHECKING:
    from couple.distributed.group import ProcessGroup

# Source tokens for each row that a batch could hold: batches of longer sentences have fewer rows.
_TOKENS_PER_ROW = 48
# A batch of so many rows takes no row that would be more than a third padding.
_ENOUGH_ROWS = 48


class Engine(Protocol):
    """What decodes batches of token ids for a translator."""

    def batch_rows(self, framing: Framing, beams: int) -> int: ...

    def generate(
        self, framing: Framing, sources: Sequence[np.ndarray], caps: Sequence[int], beams: int
    ) -> list[Output]: ...


@dataclass(frozen=True)
class Alone:
    """Stands in for a `ProcessGroup` of one process, and needs no torch."""

    device: str = "cpu"
    size = 1
    is_first = True

    def map(self, work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        return list(map(work, items))


Processes = Union[Alone, "ProcessGroup"]


class _Piece(NamedTuple):
    """As much of a text as the model can read at once."""

    framing: Framing
    ids: list[int]
    constraint: Constraint


@dataclass(frozen=True)
class BatchDecoder:
    """Turns texts into their hypotheses. Threads take turns by `lock`, a batch at a time."""

    router: Router
    engine: Engine
    group: Processes
    lock: AbstractContextManager[object]

    def decode(
        self, texts: list[tuple[Framing, str]], beams: int, progress: Callable[[float], None]
    ) -> Answers:
        """The framings share their route and their target's frame. `progress` is told each batch's share."""
        sources = [framing.labelled(text) for framing, text in texts]
        with self.lock:
            encoded = texts[0][0].encoder.source.encode([source.text for source in sources])
        cuts = [_pieces(framing, text, ids) for (framing, text), ids in zip(texts, encoded, strict=True)]
        found = iter(self._decode([piece for pieces in cuts for piece in pieces], beams, progress))
        return [
            _restored(_whole([next(found) for _ in pieces], framing.direction.target), source, framing)
            for (framing, _), source, pieces in zip(texts, sources, cuts, strict=True)
        ]

    def _decode(self, pieces: list[_Piece], beams: int, progress: Callable[[float], None]) -> Answers:
        if not pieces:
            return []
        shared, stretch = pieces[0].framing, cache(self.router.stretch)

        def work(batch: list[int]) -> Answers:
            own = [pieces[index] for index in batch]
            sources = [framing.source.around(ids) for framing, ids, _ in own]
            caps = [length_cap(len(ids), stretch(framing)) for framing, ids, _ in own]
            with self.lock:
                outputs = self.engine.generate(
                    replace(shared, constraint=own[0].constraint), sources, caps, beams
                )
                answers = [[_hypothesis(each, shared) for each in [best, *best.others]] for best in outputs]
            progress(self.group.size * len(batch) / len(pieces))
            return answers

        batches = list(_batches(pieces, self.engine.batch_rows(shared, beams)))
        # Another process's hypotheses arrive as lists.
        found = {
            index: [Hypothesis(*each) for each in answer]
            for batch, answers in zip(batches, self.group.map(work, batches), strict=True)
            for index, answer in zip(batch, answers, strict=True)
        }
        return [found[index] for index in range(len(pieces))]


def _pieces(framing: Framing, text: str, ids: list[int]) -> list[_Piece]:
    """A text that is too long gets half the room for each piece, so that its translation may be longer."""
    room = framing.source_room
    size = max(room // 2, 1) if len(ids) > room else room
    constraint = text.constraint if isinstance(text, Constrained) else Constraint()
    return [_Piece(framing, ids[start : start + size], constraint) for start in range(0, len(ids), size)]


def _hypothesis(output: Output, framing: Framing) -> Hypothesis:
    codec, tokens = framing.decoder.target, len(output.ids) + (not output.cut)
    text = normalise(codec.decode(output.ids))
    return Hypothesis(text, output.score * tokens, output.cut, codec.unk_id in output.ids)


def _whole(pieces: Answers, language: str) -> list[Hypothesis]:
    """A text's hypotheses from those of its pieces, of which it may have none."""
    if len(pieces) == 1:
        return pieces[0]
    best = [hypotheses[0] for hypotheses in pieces]
    return [
        Hypothesis(
            sentences.join((each.text for each in best), language),
            sum(each.log_probability for each in best),
            cut=any(each.cut for each in best),
            has_unknown=any(each.has_unknown for each in best),
            in_pieces=bool(best),
        )
    ]


def _restored(hypotheses: list[Hypothesis], source: Labelled, framing: Framing) -> list[Hypothesis]:
    """The hypotheses with words in the place of their copy labels. Those that invent a label go last."""
    if not framing.copies:
        return hypotheses
    return [
        each._replace(
            text=source.undoubled(normalise(source.restored(each.text))),
            has_unknown=each.has_unknown or source.has_stray_label(each.text),
        )
        for each in sorted(hypotheses, key=lambda each: source.has_stray_label(each.text))
    ]


def _batches(pieces: Sequence[_Piece], rows: int) -> Iterator[list[int]]:
    """Batches under one constraint each, longest first, so that a lack of memory shows at once.

    The cut ignores the process count.
    """
    lengths = [len(piece.ids) for piece in pieces]
    ranked = sorted(range(len(pieces)), key=lambda index: (pieces[index].constraint, -lengths[index]))
    for _, alike in groupby(ranked, lambda index: pieces[index].constraint):
        order, start = list(alike), 0
        while start < len(order):
            longest = lengths[order[start]]
            batch = order[start : start + max(min(rows, rows * _TOKENS_PER_ROW // longest), 1)]
            size = max(sum(3 * lengths[index] >= 2 * longest for index in batch), _ENOUGH_ROWS)
            yield batch[:size]
            start += len(batch[:size])
