"""A tokenizer's saved files, opened for editing.

Tokenizer classes rebuild themselves from their files on every load, so only a change to the files lasts.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from couple.models.vocabulary.drafts.draft import Draft, Piece
from couple.models.vocabulary.drafts.fast import FastDraft
from couple.models.vocabulary.drafts.table import TableDraft
from couple.models.vocabulary.tokens import refuse_separate, sentencepiece_model

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

__all__ = ["Draft", "Piece", "draft_of"]


def draft_of(base: PreTrainedTokenizerBase) -> Draft:
    refuse_separate(base)
    if base.is_fast:
        return FastDraft(base)
    return Draft(base) if sentencepiece_model(base, target=False) is None else TableDraft(base)
