"""Beam search by the rules of transformers' `generate`, in which a finished row leaves the batch.

A hypothesis scores its mean log-probability a token. A row is finished when it has `beams` ended
hypotheses and no running one scores better than the worst of them. With one beam this is greedy search.

Only the vocabulary-sized work runs on the model's device. The beams are kept on the host, so the search waits
for a GPU once a token.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from couple.decoding.outputs import Output, best_of, finished

_BLOCK = 64


@dataclass(frozen=True)
class Search:
    """How many beams to keep, the end and padding tokens, and the tokens that may never be written."""

    beams: int
    end: int
    pad: int
    banned: tuple[int, ...] = ()
    # Tokens that end a hypothesis as `end` does, such as a chat model's end of turn.
    other_ends: tuple[int, ...] = ()
    # The length of the n-grams that a hypothesis may hold only once, or 0.
    unrepeated: int = 0


class Stepper(Protocol):
    """A decoder that remembers what each beam has written. A row's beams lie next to each other."""

    def advance(self, tokens: Tensor) -> Tensor:
        """Append `tokens` (beams, count), and return the logits (beams, vocabulary) of what follows."""

    def keep(self, beams: Tensor) -> None:
        """Go on with these beams only: (remaining rows, beams a row) indices on the host. They may repeat."""


def beam_search(stepper: Stepper, start: Tensor, caps: Sequence[int], search: Search) -> list[Output]:
    """The best continuation of each row of `start`, in at most its cap of tokens, the end token included."""
    device = start.device
    found: list[list[Output]] = [[] for _ in caps]
    banned = torch.tensor(search.banned, dtype=torch.long, device=device)
    ends = torch.tensor(list(dict.fromkeys([search.end, *search.other_ends])), device=device)
    rows, limits = torch.arange(len(caps)), torch.tensor(caps)
    # A row starts as one beam, so its source or prompt is read once.
    tokens, written = start, torch.empty(len(caps), 0, dtype=torch.long)
    running = torch.zeros(len(caps), 1)
    ended = torch.full((len(caps), search.beams), -math.inf)

    while len(rows):
        length = written.shape[1] + 1
        logits = stepper.advance(tokens.to(device))
        if 0 < search.unrepeated < length:
            _forbid_repeats(logits, written.to(device), search.unrepeated)
        log_probs = _log_probs(logits, banned, ends)
        sums, parents, tokens = _candidates(log_probs, running, search.beams)
        stops = (tokens == search.end) | (limits <= length)[:, None]

        # Only a candidate that would have been among the beams may end.
        means = (sums / length).masked_fill(~stops, -math.inf)[:, : search.beams]
        better = (means > ended[:, -1:]).nonzero(as_tuple=True)
        winners = torch.cat([written[parents[better]], tokens[better][:, None]], 1)
        for row, ids, mean in zip(
            rows[better[0]].tolist(), winners.tolist(), means[better].tolist(), strict=True
        ):
            found[row].append(finished(ids, [search.end], mean))
        ended = torch.cat([ended, means], 1).topk(search.beams).values

        running, place = sums.masked_fill(stops, -math.inf).topk(min(search.beams, sums.shape[1]))
        going = _compacted(running[:, 0] / length > ended[:, -1])
        rows, limits, running, ended = rows[going], limits[going], running[going], ended[going]
        parents, tokens = parents.gather(1, place)[going], tokens.gather(1, place)[going].view(-1, 1)
        written = torch.cat([written[parents.flatten()], tokens], 1)
        if len(rows):
            stepper.keep(parents)
    return [best_of(sorted(outputs, key=lambda output: -output.score)[: search.beams]) for outputs in found]


def _forbid_repeats(logits: Tensor, written: Tensor, size: int) -> None:
    """Rules out each token that would complete an n-gram which its beam holds already."""
    ngrams = written.unfold(1, size, 1)
    recurs = (ngrams[:, :, :-1] == written[:, None, 1 - size :]).all(2)
    logits.scatter_add_(1, ngrams[:, :, -1], torch.where(recurs, -math.inf, 0.0).to(logits.dtype))


def _log_probs(logits: Tensor, banned: Tensor, ends: Tensor) -> Tensor:
    """The log-probabilities of the next token. The first of `ends` takes the place of the likeliest of them.

    Banned tokens leave before the softmax, as in CTranslate2, so that both engines give the same scores.
    """
    log_probs = logits.index_fill_(1, banned, -math.inf).log_softmax(1, dtype=torch.float32)
    if len(ends) > 1:
        likeliest = log_probs.index_select(1, ends).amax(1, keepdim=True)
        log_probs.index_fill_(1, ends, -math.inf).index_copy_(1, ends[:1], likeliest)
    return log_probs


def _compacted(is_going: Tensor) -> Tensor:
    """The rows that go on. The last take the places of the finished, so that no others move."""
    rows = is_going.nonzero()[:, 0]
    order, holes = torch.arange(len(rows)), (~is_going[: len(rows)]).nonzero()[:, 0]
    order[holes] = rows[len(rows) - len(holes) :]
    return order


def _candidates(log_probs: Tensor, running: Tensor, beams: int) -> tuple[Tensor, Tensor, Tensor]:
    """Each row's best continuations, best first: their summed log-probabilities, beams and tokens.

    There are enough that `beams` of them remain when every beam's end token is among them.
    """
    rows, width = running.shape
    values, tokens = (each.cpu() for each in _top(log_probs, min(beams + 1, log_probs.shape[1])))
    sums = (values + running.view(-1, 1)).view(rows, -1)
    sums, place = sums.topk(min(2 * beams, sums.shape[1]))
    first_beam = torch.arange(rows)[:, None] * width
    return sums, first_beam + place // values.shape[1], tokens.view(rows, -1).gather(1, place)


def _top(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`values.topk(count)`, several times faster on a CPU, where a maximum is vectorised and topk is not.

    The largest values lie in the blocks with the largest maxima, or after the last whole block.
    """
    rows, size = values.shape
    blocks = size // _BLOCK
    if blocks <= count:
        return values.topk(count)
    best = values[:, : blocks * _BLOCK].view(rows, blocks, _BLOCK).amax(2).topk(count).indices
    inside = (best[:, :, None] * _BLOCK + torch.arange(_BLOCK, device=values.device)).flatten(1)
    after = torch.arange(blocks * _BLOCK, size, device=values.device).expand(rows, -1)
    columns = torch.cat([inside, after], 1)
    top, place = values.gather(1, columns).topk(count)
    return top, columns.gather(1, place)
