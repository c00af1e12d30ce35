"""Encoder-only models, which read many languages and write none."""

from collections.abc import Mapping, Sequence
from typing import Any

from couple.families.control import ControlTokens
from couple.families.family import Family, Files
from couple.vocab import TEXT_RULES

# These number their positions from behind the padding token's id.
_OFFSET_TYPES = ("roberta", "xlm-roberta", "xlm-roberta-xl", "camembert", "mpnet")


def read_layers(config: Any) -> list[int]:
    """The layers whose states a bridge gets: the 4th, 6th, 8th and 10th of 12. Stored runs depend on it.

    Lower layers keep spelling and order, and the middle ones are most alike between languages.
    The last ones are specialised for pretraining, and are never run.
    """
    return sorted({max((config.num_hidden_layers * sixths + 3) // 6, 1) for sixths in (2, 3, 4, 5)})


class EncoderOnly(Family):
    """The family of BERT, XLM-R and the sentence encoders that are made from them."""

    name = "encoder-only (BERT, XLM-R, ModernBERT, DeBERTa and their kin)"
    # Other masked language models, such as FNet and ConvBERT, let padding into a text's states.
    model_types = (*_OFFSET_TYPES, "bert", "distilbert", "electra", "rembert", "modernbert", "deberta-v2")
    auto_class = "AutoModel"
    has_writer = False
    # For a target that the bridge holds no states for. It names no source language, since most are unseen.
    prompt = "({target_name}) "

    def accepts(self, config: Any, tokenizer: Any) -> bool:
        return self.knows(config.model_type) and not getattr(config, "is_decoder", False)

    def width(self, config: Any) -> int:
        return config.hidden_size * len(read_layers(config))

    def positions(self, config: Any) -> int:
        offset = config.pad_token_id + 1 if config.model_type in _OFFSET_TYPES else 0
        return config.max_position_embeddings - offset

    def is_fixed(self, name: str) -> bool:
        # Many checkpoints lack the pooler, which no state passes through.
        return "pooler." in name

    def mend(self, net: Any) -> Any:
        if hasattr(net, "pooler"):
            net.pooler = None
        stacks = (module for name, module in net.named_modules() if name.endswith(("layer", "layers")))
        del next(stacks)[read_layers(net.config)[-1] :]
        return net

    def control_tokens(
        self,
        assets: Files,
        tags: Mapping[str, str],
        reads: Sequence[str],
        writes: Sequence[str],
        prompt: str | None,
    ) -> ControlTokens:
        tokenizer = assets.tokenizer
        framed = tokenizer("a", return_special_tokens_mask=True)
        ids, is_special = framed["input_ids"], framed["special_tokens_mask"]
        return ControlTokens(
            reads=dict.fromkeys(reads, tuple(ids[: is_special.index(0)])),
            writes={},
            end=ids[-1],
            ends_source=bool(is_special[-1]),
            pad=tokenizer.pad_token_id or 0,
            positions=self.positions(assets.network_config()),
            # A mark would only reach the decoder as a word of the text.
            machine_mark=(),
            encoder_only=True,
            text_rules=TEXT_RULES,
            prompt=self.prompt,
        )
