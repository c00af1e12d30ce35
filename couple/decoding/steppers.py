"""Decoding with Hugging Face models: what `generate` outputs, with a cap for each row, in less time.

The model's `generation_config` is never read, so what a hub author put there has no effect.
"""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import Cache, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

from couple.decoding.outputs import Output
from couple.decoding.search import Search, beam_search
from couple.decoding.tuned import tuned_stepper


def decode(
    net: PreTrainedModel,
    memory: Tensor,
    mask: Tensor,
    prefix: Sequence[int],
    caps: Sequence[int],
    search: Search,
) -> list[Output]:
    """Decode encoder states `memory` (rows, tokens, width) with an encoder-decoder model's decoder.

    `mask` marks the real tokens. Every output follows `prefix`: the decoder's start token and any tag.
    """
    caps = [min(cap, _room(net, len(prefix))) for cap in caps]
    start = torch.tensor([list(prefix)], device=memory.device).expand(len(caps), -1)
    with _evaluating(net):
        tuned = tuned_stepper(net, memory, mask, len(prefix) + max(caps, default=0))
        return beam_search(tuned or _Decoder(net, memory, mask), start, caps, search)


def continue_prompts(
    net: PreTrainedModel, prompts: Sequence[Sequence[int] | Tensor], caps: Sequence[int], search: Search
) -> list[Output]:
    """Continue each prompt with a decoder-only model. One that leaves no room gets a cut, empty output.

    The prompts are ids, or embeddings (tokens, width).
    """
    caps = [min(cap, _room(net, len(prompt))) for prompt, cap in zip(prompts, caps, strict=True)]
    outputs = [Output([], cut=True) for _ in prompts]
    # Padding may leak into a recurrent state, so such a model gets prompts of one length at a time.
    batches: dict[int, list[int]] = {}
    is_recurrent = _is_recurrent(net)
    for row in (row for row, cap in enumerate(caps) if cap > 0):
        batches.setdefault(len(prompts[row]) if is_recurrent else 0, []).append(row)
    for rows in batches.values():
        own = [torch.as_tensor(prompts[row]) for row in rows]
        pad = 0 if own[0].is_floating_point() else search.pad
        start = pad_sequence(own, batch_first=True, padding_value=pad, padding_side="left")
        mask = torch.arange(start.shape[1], 0, -1) <= torch.tensor(list(map(len, own)))[:, None]
        with _evaluating(net):
            model = _Continuer(net, mask.to(net.device))
            found = beam_search(model, start.to(net.device), [caps[row] for row in rows], search)
        for row, output in zip(rows, found, strict=True):
            outputs[row] = output
    return outputs


def _is_recurrent(net: PreTrainedModel) -> bool:
    """True if the model may be recurrent, so that padding is unsafe.

    The sign is that it takes no positions. Hybrids of attention and recurrence mask their padding.
    """
    takes_positions = "position_ids" in inspect.signature(net.forward).parameters
    return not takes_positions or net.config.model_type == "recurrent_gemma"


def _room(net: PreTrainedModel, used: int) -> int:
    """How many tokens the model's positions leave after `used`. The last one written needs no position."""
    return (getattr(net.config, "max_position_embeddings", None) or 2**31) - used + 1


@contextmanager
def _evaluating(net: PreTrainedModel) -> Iterator[None]:
    training = [module for module in net.modules() if module.training]
    for module in training:
        module.training = False
    try:
        with torch.no_grad():
            yield
    finally:
        for module in training:
            module.training = True


class _Decoder:
    """An encoder-decoder model's stock decoder, with the cache of the beams that it is writing."""

    def __init__(self, net: PreTrainedModel, memory: Tensor, mask: Tensor) -> None:
        self.net, self.memory, self.mask = net, memory, mask
        self.shape = torch.Size([len(mask), 1])
        self.cache: Any = None

    def advance(self, tokens: Tensor) -> Tensor:
        output = self.net(
            encoder_outputs=BaseModelOutput(last_hidden_state=self.memory),
            attention_mask=self.mask,
            decoder_input_ids=tokens,
            use_cache=True,
            cache=self.cache,
        )
        self.cache = output.cache
        return output.logits[:, -1]

    def keep(self, beams: Tensor) -> None:
        kept = beams.flatten().to(self.mask.device)
        self.cache.self_attention_cache.reorder_cache(kept)
        # The beams of a row share their source, so their order does not matter to the cross-attention.
        if beams.shape != self.shape:
            self.cache.cross_attention_cache.reorder_cache(kept)
            self.shape = beams.shape
            self.mask = self.mask[kept]
            # Its keys and values are cached by now, so only its shape is read.
            self.memory = self.memory[:1].expand(beams.numel(), -1, -1)


class _Continuer:
    """A decoder-only model, with the cache of the beams that it is writing after left-padded prompts."""

    def __init__(self, net: PreTrainedModel, mask: Tensor) -> None:
        self.net, self.mask = net, mask
        self.accepted, self.is_recurrent = inspect.signature(net.forward).parameters, _is_recurrent(net)
        self.cache: Cache | None = None
        # The tokens that no cache holds. A model with a cache of its own kind reads all of them each time.
        self.uncached: Tensor | None = None

    def advance(self, tokens: Tensor) -> Tensor:
        """Appends `tokens`, which for the prompts may be embeddings, and returns the next logits."""
        if self.uncached is not None:
            is_embedded = self.uncached.is_floating_point()
            tokens = torch.cat(
                [self.uncached, self.net.get_input_embeddings()(tokens) if is_embedded else tokens], 1
            )
        positions = (self.mask.cumsum(1) - 1).clamp(min=0)
        optional = {"position_ids": positions[:, -tokens.shape[1] :], "logits_to_keep": 1}
        output = self.net(
            **{"inputs_embeds" if tokens.is_floating_point() else "input_ids": tokens},
            attention_mask=None if self.is_recurrent else self.mask,
            use_cache=True,
            **{name: value for name, value in optional.items() if name in self.accepted},
            **({} if self.cache is None else {"cache": self.cache}),
        )
        self.cache = cache if isinstance(cache := output.get("cache"), Cache) else None
        self.uncached = tokens if self.cache is None else None
        self.mask = torch.nn.functional.pad(self.mask, (0, 1), value=True)
        return output.logits[:, -1]

    def keep(self, beams: Tensor) -> None:
        beams = beams.flatten().to(self.mask.device)
        if self.cache is not None:
            self.cache.reorder_cache(beams)
        if self.uncached is not None:
            self.uncached = self.uncached[beams]
        self.mask = self.mask[beams]
