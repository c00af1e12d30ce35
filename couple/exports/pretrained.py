"""A model's own route as a folder that plain transformers loads."""

from pathlib import Path
from typing import Any

from transformers import GenerationConfig
from transformers.utils import GENERATION_CONFIG_NAME

from couple.models.adapters import merge_adapters
from couple.models.framing import Framing
from couple.models.model import Model
from couple.pretrained.hub import without_bars
from couple.runs.checkpoint import seal

# transformers' own default of 20 tokens would cut ordinary sentences short.
NEW_TOKENS = 256


def write_pretrained(folder: Path, model: Model, usual: Framing) -> None:
    """Saves a model for transformers, set up so that a bare `generate` writes the target of `usual`."""
    net, control = model.net, model.config.control
    merge_adapters(net)
    # What a hub author put here never had an effect in couple, so it must have none after it.
    settings = GenerationConfig(
        eos_token_id=[control.end, *control.other_ends] if control.other_ends else control.end,
        pad_token_id=control.pad,
        bad_words_ids=[[index] for index in control.banned] or None,
        renormalize_logits=bool(control.banned) or None,
        max_length=min(NEW_TOKENS * (1 if model.reader else 2), control.positions),
    )
    if model.reader:
        start, *forced = usual.target.prefix
        settings.decoder_start_token_id = net.config.decoder_start_token_id = start
        settings.forced_bos_token_id = forced[0] if forced else None
    write_folder(folder, net, model.tokenizer, settings)


def write_folder(folder: Path, net: Any, tokenizer: Any, settings: GenerationConfig) -> None:
    net.generation_config = settings
    with without_bars():
        net.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    # People edit this file, and couple never reads it, so it gets no checksum.
    (folder / GENERATION_CONFIG_NAME).unlink()
    seal(folder)
    settings.save_pretrained(folder)
