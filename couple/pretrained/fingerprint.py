"""Hashes a pretrained model's config and tokenizer, which decide its output as much as its weights do."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import huggingface_hub
import transformers

from couple.pretrained.source import Fingerprint, Source
from couple.vocab.tokens import sentencepiece_model, token_ids

_FILES = ("*config.json", "*token*.json", "*vocab*", "merges.txt", "*.model", "*.spm", "*.jinja")
# What says how a config was saved or is used, and has no effect on the network's output.
_INERT = {"architectures", "dtype", "id2label", "label2id", "task_specific_params", "tokenizer_class"}


def files_digest(source: Source) -> str | None:
    """The hash of the config's and the tokenizer's files. None if the model is not on this machine."""
    folder = Path(source.name)
    if not folder.is_dir():
        try:
            config = huggingface_hub.try_to_load_from_cache(
                source.name, "config.json", revision=source.revision
            )
        except ValueError:  # The path of a folder that is gone.
            return None
        if not isinstance(config, str):
            return None
        folder = Path(config).parent
    files = sorted({file for pattern in _FILES for file in folder.glob(pattern) if file.is_file()})
    return _digest({file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files})


def unchecked_files(sources: Iterable[Source | None]) -> list[str | None]:
    """Hashes the files of the sources that have no fingerprint, for a cache's key."""
    return [files_digest(source) for source in sources if source and not source.fingerprint]


def fingerprint_of(files: str, config: Any, tokenizer: Any) -> Fingerprint:
    decoding = {key for key in transformers.GenerationConfig().to_dict() if not key.endswith("_token_id")}
    inert = _INERT | decoding

    def acting(settings: Any) -> Any:
        if not isinstance(settings, dict):
            return settings
        return {key: acting(value) for key, value in settings.items() if key not in inert and key[:1] != "_"}

    settings = acting(json.loads(config.to_json_string(use_diff=False)))
    return Fingerprint(files=files, config=_digest(settings), tokenizer=_digest(_rules(tokenizer)))


def _rules(tokenizer: Any) -> list[Any]:
    """All that decides a text's ids. The control tokens round a text are stored with the run."""
    if tokenizer.is_fast:
        state = json.loads(tokenizer.backend_tokenizer.to_str())
        rules = [state[key] for key in ("normalizer", "pre_tokenizer", "model", "decoder")]
    else:
        models = filter(None, (sentencepiece_model(tokenizer, target) for target in (False, True)))
        rules = [hashlib.sha256(model.serialized_model_proto()).hexdigest() for model in models]
    return [*rules, token_ids(tokenizer), token_ids(tokenizer, target=True)]


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
