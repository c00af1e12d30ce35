"""Decoder-only models, which read a prompt and the source, and go on with the target."""

from collections.abc import Mapping, Sequence
from typing import Any

from couple.families.control import ControlTokens, Ids, PrefixPrompt, SourceAs
from couple.families.family import Family, Files, LogitShape, start_token
from langbins.errors import InputError

# A reader's states start out like a garbled text in the target language, which this asks to have restated.
# It names no source language, since a bridge is to serve languages that it never saw.
_PREFIX_OPENING, _PREFIX_CLOSING = "Original:", "\n{target_name}:\n"


class Causal(Family):
    """The family of decoder-only models, in which source and target share one sequence."""

    name = "decoder-only (Llama, Gemma, Qwen and the other causal language models of transformers)"
    auto_class = "AutoModelForCausalLM"
    source_as: SourceAs = "text"
    prompt = "Translate {source_name} to {target_name}.\n{source}\n"
    chats = True

    def knows(self, model_type: str | None) -> bool:
        from transformers.models.auto import modeling_auto as auto

        # BERT and BART have causal classes too, which their checkpoints were not trained as.
        return (
            model_type in auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
            and model_type not in auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
        )

    def accepts(self, config: Any, tokenizer: Any) -> bool:
        from transformers.models.auto import modeling_auto as auto

        text_type = config.get_text_config().model_type
        has_text_class = text_type in auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
        return self.knows(config.model_type) and has_text_class and not config.is_encoder_decoder

    def text_config(self, config: Any) -> Any:
        return config.get_text_config()

    def source_opening(self, config: Any, tokenizer: Any) -> Ids:
        return start_token(tokenizer)

    def positions(self, config: Any) -> int:
        # ALiBi and recurrent models set no limit.
        return getattr(config, "max_position_embeddings", None) or getattr(config, "max_seq_len", 2048)

    def control_tokens(
        self,
        assets: Files,
        tags: Mapping[str, str],
        reads: Sequence[str],
        writes: Sequence[str],
        prompt: str | None,
    ) -> ControlTokens:
        control, tokenizer = super().control_tokens(assets, tags, reads, writes, prompt), assets.tokenizer
        texts = [_PREFIX_OPENING, "a.", "a.\n"]
        opening, sentence, line = tokenizer(texts, add_special_tokens=False).input_ids
        # A frozen model ends a line far more readily than a text, if its line break is a token of its own.
        breaks = line[:-1] == sentence and tokenizer.decode(line[-1:]) == "\n"
        around = PrefixPrompt(
            opening=(*start_token(tokenizer), *opening),
            closing=_PREFIX_CLOSING,
            end=line[-1] if breaks else control.end,
        )
        return control.model_copy(update={"prefix_prompt": around})

    def mend(self, net: Any) -> Any:
        from torch import nn

        from couple.families.logits import measure_logits
        from couple.families.prefix import prefix_obstacle

        if net.config.get_text_config() is not net.config:
            net = _text_model(net)
        if hasattr(net.config, "rescale_every"):
            net.config.rescale_every = 0  # or RWKV changes its weights whenever it translates
        net.logit_shape = isinstance(net.get_output_embeddings(), nn.Linear) and measure_logits(net)
        if not net.logit_shape:
            raise InputError(
                f'A "{net.config.model_type}" model is not supported, since its logits are more than a '
                "linear map of its last states, scaled or capped. Use another model."
            )
        net.prefix_obstacle = prefix_obstacle(net)
        return net

    def logit_shape(self, net: Any) -> LogitShape:
        return net.logit_shape

    def decoder_opening(self, config: Any) -> Ids:
        return ()


class Gemma(Causal):
    """Gemma's decoder-only models, whose states outgrow fp16."""

    overflows_in_fp16 = True

    def knows(self, model_type: str | None) -> bool:
        return super().knows(model_type) and "gemma" in str(model_type)


class Multimodal(Causal):
    """Decoder-only models that transformers loads only together with their image encoder."""

    auto_class = "AutoModelForImageTextToText"

    def knows(self, model_type: str | None) -> bool:
        from transformers.models.auto import modeling_auto as auto

        return model_type in auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES


def _text_model(net: Any) -> Any:
    """The language model inside a multimodal one, as a model of its own."""
    import torch
    import transformers

    stack = net.get_decoder()
    with torch.device("meta"):
        text = transformers.AutoModelForCausalLM.from_config(stack.config)
    places = [name for name, child in text.named_children() if type(child) is type(stack)]
    if not places:
        raise InputError(
            f'A "{net.config.model_type}" model is not supported, since its language model does not run '
            "without its other parts. Use a model for text alone."
        )
    text.set_submodule(places[0], stack)
    text.set_output_embeddings(net.get_output_embeddings())
    text.config, text.generation_config = stack.config, net.generation_config
    return text.eval()
