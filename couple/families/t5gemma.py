"""T5Gemma: Gemma 2's layers as an encoder and a decoder, told the target by a prompt."""

from typing import Any

from couple.families.control import Ids
from couple.families.family import PROMPT, Family, LogitShape, start_token


class T5Gemma(Family):
    """The T5Gemma family. Its instruction-tuned models read a chat turn in the encoder."""

    name = "T5Gemma"
    model_types = ("t5gemma",)
    prompt = PROMPT
    chats = True
    overflows_in_fp16 = True
    cross_attention = r"cross_attn"

    def width(self, config: Any) -> int:
        return config.encoder.hidden_size

    def source_opening(self, config: Any, tokenizer: Any) -> Ids:
        return () if tokenizer.chat_template else start_token(tokenizer)

    def ends_source(self, tokenizer: Any) -> bool:
        return tokenizer("a")["input_ids"][-1] == tokenizer.eos_token_id

    def decoder_opening(self, config: Any) -> Ids:
        return (config.bos_token_id,)

    def positions(self, config: Any) -> int:
        return min(config.encoder.max_position_embeddings, config.decoder.max_position_embeddings)

    def logit_shape(self, net: Any) -> LogitShape:
        return LogitShape(cap=net.config.decoder.final_logit_softcapping)
