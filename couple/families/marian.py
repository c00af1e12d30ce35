"""Marian and opus-mt. A model with several targets is asked for one by a tag on the source."""

from collections.abc import Mapping
from typing import Any, ClassVar

import langcodes

from couple.families.control import Ids
from couple.families.family import Family, Files
from langbins.languages import parse


class Marian(Family):
    """The family of Marian and opus-mt models."""

    name = "Marian (opus-mt)"
    model_types = ("marian",)
    tag_pattern = r">>\w+<<"
    tags_name = "the target"
    # OPUS took these from OpenSubtitles.
    aliases: ClassVar = {">>pob<<": "pt-BR", ">>pb<<": "pt-BR", ">>zhs<<": "zh", ">>zht<<": "zh-Hant"}
    one_way = True

    def new_tag(self, language: str) -> str:
        return f">>{language.replace('-', '_')}<<"

    def own_languages(self, assets: Files, tags: Mapping[str, str]) -> tuple[list[str], list[str]]:
        sources, targets = (
            _languages(getattr(assets.tokenizer, side, None)) for side in ("source_lang", "target_lang")
        )
        return sources, list(tags) or targets

    def retie(self, net: Any) -> bool:
        # Conversion left a random head in some checkpoints, which transformers now prefers to the tie.
        table = net.model.decoder.embed_tokens.weight
        is_tied = net.config.tie_word_embeddings and not getattr(net.config, "has_own_head", False)
        if not is_tied or net.lm_head.weight is table:
            return False
        net.lm_head.weight = table
        if net.config.share_encoder_decoder_embeddings:
            net.model.shared.weight = net.model.encoder.embed_tokens.weight = table
        return True

    def banned(self, assets: Files, config: Any) -> Ids:
        # The padding token was added when the model was converted, and was never trained.
        return (config.pad_token_id,) if assets.generation_config().bad_words_ids else ()

    def is_fixed(self, name: str) -> bool:
        # These sinusoids load as trainable, though saving a model leaves them out.
        return name.endswith("embed_positions.weight")


def _languages(codes: str | None) -> list[str]:
    """opus-mt joins codes with "+", and names groups ("mul", "gmq") whose members it does not list."""
    parsed = [language for code in (codes or "").split("+") if code and (language := _language(code))]
    return [
        language for language in parsed if "languages" not in langcodes.get(language).display_name().lower()
    ]


def _language(code: str) -> str | None:
    return Marian.aliases.get(f">>{code}<<") or parse(code)
