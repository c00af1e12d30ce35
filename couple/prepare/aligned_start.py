"""Starts the pieces of a new language near the pieces that they translate.

A model would otherwise spend its first epochs, and much of a small corpus, on finding those pairs.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from couple.alignment.words import align
from couple.models.model import Model
from couple.models.system import System
from langbins.languages import best_match
from langbins.plan.bins import Bin
from langbins.table import Tokens

# The work of one alignment, as pairs of tokens. It takes about two seconds.
_CELLS = 5_000_000
# A piece that is always linked keeps this much of its own row, and gets so much of its translations' rows.
_KEPT, _TAKEN = 0.5, 0.8
_WEAKEST_LINK = 0.01
# How much of the identity each map of a new model's cross-attention starts with.
_IDENTITY = {"q_proj": 0.3, "k_proj": 0.3, "v_proj": 0.5, "out_proj": 0.5}


class _Pairs(NamedTuple):
    """Some rows of a corpus. The pieces of `new` are to start from those of `known`."""

    rows: np.ndarray
    new: Tokens
    known: Tokens


@torch.no_grad()
def start_from_alignments(system: System, bins: Sequence[Bin], fresh: Collection[str]) -> None:
    """`fresh` names the models whose own vocabularies have never been trained, and are about to be."""
    corpora: dict[tuple[str, str], list[_Pairs]] = defaultdict(list)
    for bin_ in bins:
        encoder, decoder = bin_.route
        side = _new_side(system, bin_, fresh)
        for part in bin_.slices:
            if side == "target":
                corpora[decoder, encoder].append(_Pairs(part.rows, part.target, part.source))
            elif side == "source":
                corpora[encoder, decoder].append(_Pairs(part.rows, part.source, part.target))
    for name in fresh:
        model = system.models[name]
        if own := {other: pairs for (taker, other), pairs in corpora.items() if taker == name}:
            # A model with several partners starts from the one that it has most text with.
            partner = max(own, key=lambda other: sum(len(pairs.rows) for pairs in own[other]))
            _start(model, system.models[partner], own[partner])


def _new_side(system: System, bin_: Bin, fresh: Collection[str]) -> str | None:
    """The side that can start from the other, which needs both sides' embeddings to lie in one space."""
    body, other_body = (system.models[name].config.body or name for name in bin_.route)
    if bin_.direction.denoising or body != other_body:
        return None
    if body in fresh:
        return "target"
    control = system.models[body].config.control
    unknown = [
        side
        for side, name, language in zip(("source", "target"), bin_.route, bin_.direction, strict=True)
        if name in fresh and not best_match(language, control.languages)
    ]
    return unknown[0] if len(unknown) == 1 else None


def _start(model: Model, partner: Model, corpora: Sequence[_Pairs]) -> None:
    if not (sample := list(_sample(corpora))):
        return
    new, known = zip(*sample, strict=True)
    links = align(new, known)
    # One more than were seen, so that a rare piece trusts its links less.
    seen = np.bincount(np.concatenate(new)) + 1
    weights = links.counts / seen[links.first]
    strong = weights >= _WEAKEST_LINK
    rows, offsets = map(torch.from_numpy, np.unique(links.first[strong], return_index=True))
    translations, members = map(torch.from_numpy, np.unique(links.second[strong], return_inverse=True))
    shares = torch.from_numpy(weights[strong]).float()

    def sums(table: Tensor) -> Tensor:
        return nn.functional.embedding_bag(members, table, offsets, mode="sum", per_sample_weights=shares)

    linked = sums(torch.ones(len(translations), 1)).clamp(max=1)
    # The dict takes a tied head and its embeddings once.
    for table, source in dict(zip(_tables(model), _tables(partner), strict=True)).items():
        before = table[rows].float()
        after = before * (1 - (1 - _KEPT) * linked) + _TAKEN * sums(source[translations].float())
        if not model.config.body:
            # Random rows are nearly orthogonal, so their mean is shorter than they are.
            after *= before.norm(dim=1, keepdim=True) / after.norm(dim=1, keepdim=True)
        table[rows] = after.to(table.dtype)
    if not model.config.body:
        _let_copy(model)


def _sample(corpora: Sequence[_Pairs]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows from all over each corpus. What a small one leaves of its share goes to the larger ones."""
    budget = _CELLS
    for done, (rows, new, known) in enumerate(sorted(corpora, key=lambda pairs: len(pairs.rows))):
        cells = new.lengths[rows].astype(np.int64) * known.lengths[rows]
        share = max(budget // (len(corpora) - done), 1)
        count = min(len(rows), len(rows) * share // max(int(cells.sum()), 1))
        chosen = np.linspace(0, len(rows), count, endpoint=False).astype(int)
        budget -= int(cells[chosen].sum())
        yield from ((new[row], known[row]) for row in rows[chosen[cells[chosen] > 0]])


def _tables(model: Model) -> list[Tensor]:
    return [model.net.get_input_embeddings().weight, model.head().weight]


def _let_copy(model: Model) -> None:
    """A decoder then passes on the pieces that it attends to, which the head reads as their translations."""
    for layer in model.net.get_decoder().layers:
        for name, share in _IDENTITY.items():
            getattr(layer.encoder_attn, name).weight.diagonal().add_(share)
