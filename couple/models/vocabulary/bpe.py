"""SentencePiece's BPE in the terms of a fast tokenizer."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tokenizers import Tokenizer

Merge = tuple[str, str]


def merges_of(pieces: Iterable[str], known: Collection[str]) -> list[Merge]:
    """SentencePiece joins any two known pieces that spell a third, and tries `pieces` best first."""
    splits = ((piece[:cut], piece[cut:]) for piece in pieces for cut in range(1, len(piece)))
    return [(left, right) for left, right in splits if left in known and right in known]


def backend(ids: Mapping[str, int], merges: list[Merge], unk: str, eos: str) -> Tokenizer:
    """A tokenizer that leaves the text as it is, and appends the end token."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

    result = Tokenizer(models.BPE(dict(ids), merges, unk_token=unk, fuse_unk=True))
    result.pre_tokenizer = pre_tokenizers.Metaspace()
    result.decoder = decoders.Metaspace()
    result.post_processor = processors.TemplateProcessing(
        single=["$A", eos], special_tokens=[(eos, ids[eos])]
    )
    return result
