"""Lets pieces that are spelled alike learn from each other, as fastText's words do.

It is as if a piece's embedding were its own row plus a row for each of its prefixes and suffixes, all under
AdamW. Those rows' moments are taken as the sums of their pieces', and their updates go straight into the
table, so a model has no more weights and a checkpoint no more state.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn

_PREFIXES = (3, 4, 5, 6, 7)
_SUFFIXES = (1, 2, 3)


class SharedNgrams:
    """The n-grams that several rows of an embedding table have."""

    def __init__(self, pieces: Sequence[str | None], device: torch.device) -> None:
        """`pieces` has the text of each row, and None for a control token."""
        owners = defaultdict(list)
        for row, piece in enumerate(pieces):
            for ngram in _ngrams(piece.lower()) if piece else ():
                owners[ngram].append(row)
        shared = [rows for rows in owners.values() if len(rows) > 1]
        of_row: list[list[int]] = [[] for _ in pieces]
        for index, rows in enumerate(shared):
            for row in rows:
                of_row[row].append(index)
        self._rows, self._ngrams = _Bags(shared, device), _Bags(of_row, device)

    def direction(self, first: Tensor, second: Tensor, eps: Tensor | float) -> Tensor:
        """For each row, the sum of its n-grams' AdamW steps, from the two moments of the table."""
        return self._ngrams.sums(self._rows.sums(first).div_(self._rows.sums(second).sqrt_().add_(eps)))


class _Bags:
    """Lists of row numbers."""

    def __init__(self, bags: Sequence[Sequence[int]], device: torch.device) -> None:
        self._members = torch.tensor([row for bag in bags for row in bag], dtype=torch.long, device=device)
        self._bounds = torch.tensor([0, *accumulate(map(len, bags))], device=device)

    def sums(self, table: Tensor) -> Tensor:
        return nn.functional.embedding_bag(
            self._members, table, self._bounds, mode="sum", include_last_offset=True
        )


def _ngrams(piece: str) -> Iterable[tuple[str, str]]:
    """Yields a piece's prefixes and suffixes, and the whole piece, which its other letter cases share."""
    yield "whole", piece
    yield from (("prefix", piece[:size]) for size in _PREFIXES if size <= len(piece))
    yield from (("suffix", piece[-size:]) for size in _SUFFIXES if size <= len(piece))
