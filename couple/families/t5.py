"""T5 and its kin, told the target on the source side: by a prompt or, in MADLAD, by a `<2xx>` tag."""

import re
from collections.abc import Mapping
from typing import Any

from couple.families.control import Ids
from couple.families.family import PROMPT, Family, Files, LogitShape


class T5(Family):
    """The family of T5, flan-t5, mT5, UMT5, ByT5 and MADLAD."""

    name = "T5 (flan-t5, mT5, UMT5, ByT5, MADLAD)"
    model_types = ("t5", "mt5", "umt5")
    tag_pattern = r"<2[a-z]{2,3}([_-]\w+)*>"
    tags_name = "the target"
    prompt = PROMPT
    overflows_in_fp16 = True
    cross_attention = r"decoder\.block\.\d+\.layer\.1\."

    def own_languages(self, assets: Files, tags: Mapping[str, str]) -> tuple[list[str], list[str]]:
        if tags:
            # The encoder asks for the first when a foreign decoder follows, so it should be a strong one.
            languages = sorted(tags, key=lambda language: language != "en")
            return languages, languages
        tasks = getattr(assets.base_config, "task_specific_params", None) or {}
        pairs = [
            match.groups() for task in tasks if (match := re.fullmatch(r"translation_(\w+)_to_(\w+)", task))
        ]
        return sorted({source for source, _ in pairs}), sorted({target for _, target in pairs})

    def decoder_opening(self, config: Any) -> Ids:
        start = getattr(config, "decoder_start_token_id", None)
        return (config.pad_token_id if start is None else start,)

    def positions(self, config: Any) -> int:
        # Relative positions set no limit. This one keeps attention's memory in bounds.
        return 2048

    def mend(self, net: Any) -> Any:
        # MADLAD stores the decoder's embedding and the head, and some releases give the encoder the head.
        if net.encoder.embed_tokens.weight is net.lm_head.weight:
            net.shared.weight = net.encoder.embed_tokens.weight = net.decoder.embed_tokens.weight
        return net

    def logit_shape(self, net: Any) -> LogitShape:
        is_scaled = getattr(net.config, "scale_decoder_outputs", False)
        return LogitShape(scale=net.config.d_model**-0.5 if is_scaled else 1.0)
