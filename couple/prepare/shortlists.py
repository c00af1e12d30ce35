"""Which frozen heads train through a shortlist, and which of their rows it lists."""

from collections.abc import Collection, Sequence

import numpy as np

from couple.models.build.texts import Texts
from couple.models.head import LinearHead
from couple.models.shortlist import shortlist_rows
from couple.models.system import System
from langbins.plan.bins import Bin

# A smaller head costs little beside the layers.
LARGE_HEAD_ROWS = 100_000
_SOURCE_LINES = 20_000


def listed_rows(system: System, bins: Sequence[Bin], trained: Collection[str]) -> dict[str, np.ndarray]:
    """By model, for the large frozen heads that a shortlist would at least halve.

    A shortlist knows no soft cap, and a decoder-only model has to unlearn answers that are on no list.
    """
    learning = {weight for name, weight in system.own_parameters() if name in trained}
    found = {}
    for name, model in system.models.items():
        if not (own := [bin_ for bin_ in bins if bin_.route.decoder == name]):
            continue
        head = model.head()
        weight = head.weight
        is_plain = weight not in learning and isinstance(head, LinearHead)
        if len(weight) >= LARGE_HEAD_ROWS and is_plain and model.reader:
            listed = _needed(system, name, own, len(weight))
            if 2 * shortlist_rows(len(listed)) <= len(weight):
                found[name] = listed
    return found


def _needed(system: System, name: str, bins: Sequence[Bin], rows: int) -> np.ndarray:
    """The targets' pieces, stand-ins and tags, and the sources' pieces, which a decoder must not copy."""
    tokenizer, needed = system.router.tokenizers[name], np.zeros(rows, bool)
    slices = [part for bin_ in bins for part in bin_.slices]
    for part in slices:
        needed[part.target_frame.around([])] = True
        for pieces in part.substitution.target.spelling.stand_ins if part.substitution else ():
            needed[list(pieces)] = True
        for row in part.rows:
            needed[part.target[row]] = True
    sources = Texts([part.table for part in slices]).sample(
        {bin_.direction.source for bin_ in bins}, _SOURCE_LINES
    )
    for ids in [*tokenizer.target.encode(sources), list(tokenizer.tokenizer.added_tokens_decoder)]:
        needed[[index for index in ids if index < rows]] = True
    return np.flatnonzero(needed)
