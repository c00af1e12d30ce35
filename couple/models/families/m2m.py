"""NLLB and M2M-100: one architecture, two spellings of the tag that opens each side."""

from typing import Any

import langcodes

from couple.models.families.family import Family
from langbins.languages import expected_script


class M2M100(Family):
    name = "M2M-100"
    model_types = ("m2m_100",)
    tag_pattern = r"__[a-z]{2,3}__"

    def new_tag(self, language: str) -> str:
        return f"__{language}__"


class Nllb(M2M100):
    name = "NLLB"
    tag_pattern = r"[a-z]{3}_[A-Z][a-z]{3}"

    def accepts(self, config: Any, tokenizer: Any) -> bool:
        return super().accepts(config, tokenizer) and type(tokenizer).__name__.startswith("Nllb")

    def new_tag(self, language: str) -> str:
        code = langcodes.Language.get(language)
        if code.territory:
            return f"{language}_{expected_script(language) or 'Zyyy'}"
        three_letters = code.language if len(code.language or "") == 3 else code.to_alpha3()
        return f"{three_letters}_{expected_script(language) or 'Zyyy'}"
