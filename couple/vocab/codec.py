"""Users' text to token ids and back, so that text never turns into a control token."""

from __future__ import annotations

import copy
import hashlib
import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import regex

from couple.text.spans import UNSPACED
from couple.vocab import punctuation
from couple.vocab.backends import FastBackend, PythonBackend
from couple.vocab.tokens import BYTES, control_tokens, reads_as, token_ids

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


# The text rules, by which a model's text becomes ids. A model keeps the version that it joined a run with.
# 1: the stock tokenizer's ids. 2: also folded punctuation, byte fallback, and a gap for an unknown token.
TEXT_RULES = 2

_SPACES = re.compile(" {2,}")
# Two characters of words or numbers, in a script that writes spaces.
_JOINED = regex.compile(rf"(?V1)[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]{{2}}")


class Codec:
    """One side of a tokenizer, without tags and end token. Only Marian's two sides differ.

    `controls` are further tokens that text never becomes.
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        target: bool = False,
        *,
        rules: int = TEXT_RULES,
        controls: Iterable[str] = (),
    ) -> None:
        ids = token_ids(tokenizer, target)
        hidden = control_tokens(tokenizer, ids) | {token: ids[token] for token in controls if token in ids}
        self.control_ids: frozenset[int] = frozenset(hidden.values())
        # GPT-2 names its end token as the unknown one, and never needs it.
        has_unk = tokenizer.unk_token != tokenizer.eos_token
        self.unk_id: int | None = ids.get(tokenizer.unk_token) if has_unk else None
        self._text_ids = frozenset(ids.values()) - self.control_ids
        self._rules = rules
        self.restores_bytes: bool = rules >= 2 and _has_unused_bytes(tokenizer, ids)
        self._backend: FastBackend | PythonBackend = (
            FastBackend(tokenizer, hidden, self.unk_id, self.restores_bytes)
            if tokenizer.is_fast
            else PythonBackend(tokenizer, target, ids, hidden)
        )
        # The marks that the tokenizer lacks, each with what it is given instead.
        self.folding: dict[str, str] = (
            punctuation.folding(self._lacks(punctuation.MARKS)) if rules >= 2 else {}
        )
        self._table = str.maketrans(self.folding)
        # What a text is cut behind, and the ids of that, which are then left out.
        self.context, self.context_ids = "", list[int]()

    @property
    def fingerprint(self) -> str:
        """Equal for two codecs that give every text the same ids."""
        if not self.folding and not self.context:
            return self._backend.fingerprint
        settings = json.dumps([self._backend.fingerprint, self.folding, self.context])
        return hashlib.sha256(settings.encode()).hexdigest()

    def behind(self, lead: str) -> Codec:
        """A codec that cuts a text as in the middle of a longer one, after a space or a line break."""
        other = copy.copy(self)
        other.context = lead and f"a{lead}"
        [other.context_ids] = self._backend.encode([other.context.rstrip(" ")])
        return other

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        plain = list(map(self._fold, texts) if self.folding else texts)
        if not self.context:
            return self._backend.encode(plain)
        skip = len(self.context_ids)
        rows = self._backend.encode([self.context + text for text in plain])
        return [
            row[skip:] if text and row[:skip] == self.context_ids else self._backend.encode([text])[0]
            for text, row in zip(plain, rows, strict=True)
        ]

    def decode(self, ids: Sequence[int]) -> str:
        """The text of `ids`, without control ids and those of an embedding's spare rows."""
        ids = list(map(int, ids))
        text = self._text(ids)
        unknown = [place for place, i in enumerate(ids) if i == self.unk_id] if self._rules >= 2 else []
        # Where an unknown token is left out, 30–35 must not become 3035.
        for gap in (len(self._text(ids[:place])) for place in reversed(unknown)):
            if gap and _JOINED.match(text, gap - 1):
                text = f"{text[:gap]} {text[gap:]}"
        return text

    def lost(self, characters: Iterable[str]) -> set[str]:
        """The characters that become unknown or vanish on the way through the tokenizer."""
        return self._lacks(set(characters) - self.folding.keys())

    def folded(self, characters: Iterable[str]) -> str:
        """Lists what those of the characters that are folded become, as in: ’ as ', « » as "."""
        present, by_form = set(characters), dict[str, list[str]]()
        for mark, form in self.folding.items():
            if mark in present:
                by_form.setdefault(form.strip(), []).append(mark)
        return ", ".join(f"{' '.join(marks)} as {form}" for form, marks in by_form.items())

    def _fold(self, text: str) -> str:
        folded = text.translate(self._table)
        return text if folded == text else _SPACES.sub(" ", folded).strip(" ")

    def _text(self, ids: Sequence[int]) -> str:
        return self._backend.decode([i for i in ids if i in self._text_ids])

    def _lacks(self, characters: Collection[str]) -> set[str]:
        visible = [character for character in characters if not character.isspace()]
        return {
            character
            for character, ids in zip(visible, self._backend.encode(visible), strict=True)
            if self.unk_id in ids or not reads_as(self._text(ids).strip(), character)
        }


def _has_unused_bytes(tokenizer: PreTrainedTokenizerBase, ids: Mapping[str, int]) -> bool:
    """MADLAD and mT5 spell a rare character in bytes, and T5's tokenizer class switches that off."""
    if not tokenizer.is_fast or not ids.keys() >= BYTES:
        return False
    backend = tokenizer.backend_tokenizer
    return type(backend.model).__name__ == "Unigram" and "ByteFallback" not in repr(backend.decoder)
