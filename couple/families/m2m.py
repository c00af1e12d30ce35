"""NLLB, M2M-100 and SMaLL-100: one architecture, with different language tags."""

import re
from typing import Any, ClassVar

import langcodes

from couple.families.family import Family
from langbins.languages import expected_script


class M2M100(Family):
    """The M2M-100 family, to which new models belong too."""

    name = "M2M-100"
    model_types = ("m2m_100",)
    tag_pattern = r"__[a-z]{2,3}__"

    def new_tag(self, language: str) -> str:
        return f"__{language}__"


class Small100(M2M100):
    """SMaLL-100, which has M2M-100's tags, but is given only the target's, and that before the source."""

    name = "SMaLL-100"
    tags_name = "the target"

    def accepts(self, config: Any, tokenizer: Any) -> bool:
        # Its own tokenizer is code on the hub, so M2M-100's loads in its place, and only its depth tells.
        is_m2m = super().accepts(config, tokenizer) and type(tokenizer).__name__ == "M2M100Tokenizer"
        return is_m2m and (config.encoder_layers, config.decoder_layers) == (12, 3)

    def first_version(self) -> Family:
        return M2M100()


class Nllb(M2M100):
    """The NLLB family, whose tags name a language and a script."""

    name = "NLLB"
    tag_pattern: str = r"[a-z]{3}_[A-Z][a-z]{3}"
    # Each is its language's only tag, and names a dialect or another script than the language's usual one.
    aliases: ClassVar = {"sat_Beng": "sat", "tzm_Tfng": "tzm", "dik_Latn": "din"}

    def accepts(self, config: Any, tokenizer: Any) -> bool:
        # By its tags, since a fine-tuned copy may have been saved with a plain tokenizer class.
        return super().accepts(config, tokenizer) and self.has_tags(tokenizer)

    def has_tags(self, tokenizer: Any) -> bool:
        tokens = getattr(tokenizer, "added_tokens_encoder", ())
        return any(re.fullmatch(self.tag_pattern, token) for token in tokens)

    def new_tag(self, language: str) -> str:
        code = langcodes.Language.get(language)
        if code.territory or code.variants or code.private:
            return f"{language}_{expected_script(language) or 'Zyyy'}"
        three_letters = code.language if len(code.language or "") == 3 else code.to_alpha3()
        return f"{three_letters}_{expected_script(language) or 'Zyyy'}"
