"""A tokenizer as files that a codec reads without transformers, so that it cuts text as the run did."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from couple.vocab.tokens import control_tokens, token_ids

_FACTS = "couple_tokenizer.json"
_BACKEND = "tokenizer.json"
# What a codec reads of a tokenizer: plain values, and SentencePiece models.
_VALUES = (
    *("is_fast", "unk_token", "eos_token", "split_special_tokens", "added_tokens_encoder"),
    *("separate_vocabs", "target_encoder"),
)
_MODELS = ("sp_model", "spm_source", "spm_target")


def store_tokenizer(tokenizer: Any, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    ids, models = token_ids(tokenizer), [name for name in _MODELS if hasattr(tokenizer, name)]
    values = {name: getattr(tokenizer, name) for name in _VALUES if hasattr(tokenizer, name)}
    values["all_special_tokens"] = sorted(control_tokens(tokenizer, token_ids(tokenizer, True) | ids))
    facts = {"class": type(tokenizer).__name__, "ids": ids, "values": values, "models": models}
    (folder / _FACTS).write_text(json.dumps(facts, sort_keys=True), encoding="utf-8")
    if tokenizer.is_fast:
        tokenizer.backend_tokenizer.save(str(folder / _BACKEND), pretty=False)
    for name in models:
        (folder / f"{name}.spm").write_bytes(getattr(tokenizer, name).serialized_model_proto())


def is_stored(folder: Path) -> bool:
    return (folder / _FACTS).exists()


def stored_tokenizer(folder: Path) -> Any:
    """Opens what `store_tokenizer` wrote. It has the original's class name, by which a codec knows ByT5."""
    facts = json.loads((folder / _FACTS).read_bytes())
    return type(facts["class"], (_Stored,), {})(folder, facts)


class _Stored:
    """The part of a transformers tokenizer that translating needs."""

    is_fast: bool
    split_special_tokens: bool

    def __init__(self, folder: Path, facts: dict[str, Any]) -> None:
        vars(self).update(facts["values"], added_tokens_decoder={})
        self._ids, self.backend_tokenizer = facts["ids"], _Backend(folder / _BACKEND)
        for name in facts["models"]:
            from sentencepiece import SentencePieceProcessor

            setattr(self, name, SentencePieceProcessor(model_proto=(folder / f"{name}.spm").read_bytes()))

    def get_vocab(self) -> dict[str, int]:
        return self._ids

    def __call__(self, texts: list[str], *, add_special_tokens: bool) -> dict[str, list[list[int]]]:
        """Cuts a chat template, in which control tokens are spelled out."""
        backend = self.backend_tokenizer.loaded
        backend.encode_special_tokens = self.split_special_tokens
        rows = backend.encode_batch(texts, add_special_tokens=add_special_tokens)
        return {"input_ids": [row.ids for row in rows]}


class _Backend:
    """A Rust tokenizer that is built only on demand, since a codec mostly builds its own from the text."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def to_str(self) -> str:
        return self._path.read_text(encoding="utf-8")

    @cached_property
    def loaded(self) -> Any:
        from tokenizers import Tokenizer

        backend = Tokenizer.from_str(self.to_str())
        backend.no_padding()
        backend.no_truncation()
        return backend

    @property
    def model(self) -> Any:
        return self.loaded.model

    @property
    def decoder(self) -> Any:
        return self.loaded.decoder
