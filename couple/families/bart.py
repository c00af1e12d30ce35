"""BART, which has no language tags, and mBART-50, which opens each side with one."""

from collections.abc import Mapping
from typing import Any

from couple.families.control import Ids
from couple.families.family import Family, Files


class Bart(Family):
    """The BART family."""

    name = "BART"
    model_types = ("bart",)

    def source_opening(self, config: Any, tokenizer: Any) -> Ids:
        return (config.bos_token_id,)

    def decoder_opening(self, config: Any) -> Ids:
        return (config.decoder_start_token_id, config.bos_token_id)


class MBart50(Family):
    """The mBART-50 family."""

    name = "mBART-50"
    model_types = ("mbart",)
    tag_pattern = r"[a-z]{2}_[A-Z]{2}"

    def accepts(self, config: Any, tokenizer: Any) -> bool:
        # mBART-25 shares the architecture, but puts its tags last.
        return super().accepts(config, tokenizer) and not type(tokenizer).__name__.startswith(
            "MBartTokenizer"
        )

    def new_tag(self, language: str) -> str:
        return f"{language}_XX"

    def own_languages(self, assets: Files, tags: Mapping[str, str]) -> tuple[list[str], list[str]]:
        languages = [language.partition("-")[0] for language in tags]
        # Every checkpoint has all the tags. Many-to-one forces English's, and one-to-many has only its name.
        name, english = assets.base_config.name_or_path.rstrip("/\\"), tags.get("en")
        forced = assets.generation_config().forced_bos_token_id
        if english and (
            name.endswith("many-to-one-mmt") or forced == assets.base_tokenizer.convert_tokens_to_ids(english)
        ):
            return languages, ["en"]
        return ["en"] if name.endswith("one-to-many-mmt") else languages, languages

    def decoder_opening(self, config: Any) -> Ids:
        return (config.eos_token_id,)
