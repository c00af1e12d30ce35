"""A vocabulary learned from scratch."""

from __future__ import annotations

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict

from couple.vocab import bpe
from couple.vocab.tokens import SPACE, Tags, refuse_taken
from langbins.errors import InputError

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

# In the order of their ids, which is M2M-100's.
SPECIALS = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}

# SentencePiece skips lines above 4,192 bytes, so longer ones go in as several.
_LINE_CHARACTERS = 1000


class Own(BaseModel):
    """The specials, then the tags, then BPE pieces, best first.

    BPE, because on a small corpus a unigram model runs out of pieces far below the size asked for.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["own"] = "own"
    tags: Tags
    pieces: tuple[str, ...]

    @classmethod
    def learn(cls, texts: Iterable[str], size: int, tags: Mapping[str, Sequence[int]]) -> Own:
        """At most `size` tokens in all, among them every character of `texts`."""
        refuse_taken(tags, SPECIALS.values())
        lines = [text for text in texts if text.strip()]
        if not lines:
            raise InputError(
                "There is no text to learn a vocabulary from. Add training data in its languages."
            )
        controls = {*SPECIALS.values(), *tags}
        characters = sorted({SPACE, *"".join(lines).replace(" ", SPACE)} - controls)
        least = len(controls) + len(characters)
        if size < least:
            raise InputError(
                f"A vocabulary of {size} tokens cannot hold the text's {len(characters)} characters and "
                f"{len(controls)} control tokens. Raise vocab_size to at least {least}."
            )
        longer = [piece for piece in _train(lines, size) if len(piece) > 1 and piece not in controls]
        return cls(
            tags={tag: tuple(ids) for tag, ids in tags.items()}, pieces=(*longer[: size - least], *characters)
        )

    def with_pieces(self, wanted: Iterable[str], size: int) -> Own:
        """Returns it with the `wanted` pieces, for which its rarest make room, if they are enough."""
        wanted = list(dict.fromkeys(wanted))
        longer = [piece for piece in self.pieces if len(piece) > 1 and piece not in wanted]
        characters = [piece for piece in self.pieces if len(piece) == 1 and piece not in wanted]
        room = size - len(SPECIALS) - len(self.tags) - len(characters) - len(wanted)
        return (
            self if room < 0 else self.model_copy(update={"pieces": (*longer[:room], *wanted, *characters)})
        )

    def tokenizer(self, base: PreTrainedTokenizerBase | None = None) -> PreTrainedTokenizerBase:
        from transformers import TokenizersBackend

        ids = {token: i for i, token in enumerate([*SPECIALS.values(), *self.tags, *self.pieces])}
        merges = bpe.merges_of(self.pieces, set(self.pieces))
        return TokenizersBackend(
            tokenizer_object=bpe.backend(ids, merges, SPECIALS["unk_token"], SPECIALS["eos_token"]),
            extra_special_tokens=list(self.tags),
            model_input_names=["input_ids", "attention_mask"],
            clean_up_tokenization_spaces=False,
            **SPECIALS,
        )


def _train(lines: list[str], size: int) -> list[str]:
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(
            line[start : start + _LINE_CHARACTERS]
            for line in lines
            for start in range(0, len(line), _LINE_CHARACTERS)
        ),
        model_writer=model,
        model_type="bpe",
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        num_threads=1,
        minloglevel=2,
    )
    learned = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [learned.id_to_piece(i) for i in range(len(learned))]
