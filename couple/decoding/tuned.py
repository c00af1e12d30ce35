"""Steppers that run the layers of the T5 and BART kinds themselves, so that beams can share a cache.

They call the network's own linear maps, so adapters and half precision work as in the stock layers.
"""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor, nn

from couple.decoding.beam_cache import BeamCache
from couple.decoding.search import Stepper
from couple.kernels.half import for_products
from couple.kernels.layers import is_tested
from couple.kernels.products import stock_layers


def tuned_stepper(net: Any, memory: Tensor, mask: Tensor, longest: int) -> Stepper | None:
    """Returns a stepper for up to `longest` tokens, or None where the stock layers have to run."""
    if stock_layers() or not is_tested("transformers") or not len(memory):
        return None
    if net.config.model_type in ("t5", "mt5"):
        # Where the states are fp16, as the norms then are, the stock layers clamp them.
        is_plain = net.get_decoder().final_layer_norm.weight.dtype != torch.float16
        return _T5(net, for_products(memory), mask, longest) if is_plain else None
    if net.config.model_type in ("m2m_100", "mbart", "bart", "marian"):
        return _Bart(net, for_products(memory), mask)
    return None


class _Tuned(ABC):
    cache: BeamCache
    position = 0

    def advance(self, tokens: Tensor) -> Tensor:
        for column in tokens.unbind(1):
            self.cache.open(self.position)
            states = self._states(column)
            self.position += 1
        return self._logits(states)

    def keep(self, beams: Tensor) -> None:
        self.cache.keep(beams)

    @abstractmethod
    def _states(self, tokens: Tensor) -> Tensor:
        """Runs the decoder on one token for each beam."""

    @abstractmethod
    def _logits(self, states: Tensor) -> Tensor: ...


class _T5(_Tuned):
    def __init__(self, net: Any, memory: Tensor, mask: Tensor, longest: int) -> None:
        self.net, self.stack = net, net.get_decoder()
        self.layers = [tuple(block.layer) for block in self.stack.block]
        source = [
            each(memory) for _, at, _ in self.layers for each in (at.EncDecAttention.k, at.EncDecAttention.v)
        ]
        self.cache = BeamCache(source, mask, net.config.num_heads, scale=1.0)
        # By head, and by how far back a token lies.
        self.bias = self.layers[0][0].SelfAttention.compute_bias(longest, 1)[0, :, :, 0]

    def _states(self, tokens: Tensor) -> Tensor:
        states, cache = self.stack.embed_tokens(tokens), self.cache
        cache.bias(self.bias[:, self.position - cache.positions])
        for index, (first, second, third) in enumerate(self.layers):
            own, cross, normed = first.SelfAttention, second.EncDecAttention, _rms(first.layer_norm, states)
            states = states + own.o(
                cache.attend_to_target(index, own.q(normed), own.k(normed), own.v(normed))
            )
            states = states + cross.o(cache.attend_to_source(index, cross.q(_rms(second.layer_norm, states))))
            states = states + third.DenseReluDense(_rms(third.layer_norm, states))
        return states

    def _logits(self, states: Tensor) -> Tensor:
        config = self.net.config
        is_scaled = config.model_type == "t5" and config.scale_decoder_outputs
        states = _rms(self.stack.final_layer_norm, states)
        return self.net.lm_head(states * config.d_model**-0.5 if is_scaled else states)


def _rms(norm: Any, states: Tensor) -> Tensor:
    return for_products(nn.functional.rms_norm(states, norm.weight.shape, norm.weight, norm.variance_epsilon))


class _Bart(_Tuned):
    """M2M-100 and mBART normalise before each sublayer and at the end, BART and Marian after each."""

    def __init__(self, net: Any, memory: Tensor, mask: Tensor) -> None:
        self.net, self.stack = net, net.get_decoder()
        self.norms_first = hasattr(self.stack, "layer_norm")
        crosses = [layer.encoder_attn for layer in self.stack.layers]
        source = [each(memory) for cross in crosses for each in (cross.k_proj, cross.v_proj)]
        self.cache = BeamCache(source, mask, crosses[0].num_heads, crosses[0].scaling)

    def _states(self, tokens: Tensor) -> Tensor:
        states, cache = self._embedded(tokens[:, None])[:, 0], self.cache
        for index, layer in enumerate(self.stack.layers):
            own, given = layer.self_attn, self._before(layer.self_attn_layer_norm, states)
            mixed = cache.attend_to_target(index, own.q_proj(given), own.k_proj(given), own.v_proj(given))
            states = self._after(layer.self_attn_layer_norm, states + own.out_proj(mixed))
            cross, given = layer.encoder_attn, self._before(layer.encoder_attn_layer_norm, states)
            mixed = cache.attend_to_source(index, cross.q_proj(given))
            states = self._after(layer.encoder_attn_layer_norm, states + cross.out_proj(mixed))
            inner = layer.activation_fn(layer.fc1(self._before(layer.final_layer_norm, states)))
            states = self._after(layer.final_layer_norm, states + layer.fc2(inner))
        return states

    def _embedded(self, ids: Tensor) -> Tensor:
        stack, kind, states = self.stack, self.net.config.model_type, self.stack.embed_tokens(ids)
        if kind == "m2m_100":
            return states + stack.embed_positions(ids, states, self.position)
        if kind == "marian":
            return states * stack.embed_scale + stack.embed_positions(ids.shape, self.position)
        return stack.layernorm_embedding(states + stack.embed_positions(ids, self.position))

    def _before(self, norm: nn.Module, states: Tensor) -> Tensor:
        return for_products(norm(states) if self.norms_first else states)

    def _after(self, norm: nn.Module, states: Tensor) -> Tensor:
        return states if self.norms_first else norm(states)

    def _logits(self, states: Tensor) -> Tensor:
        logits = self.net.lm_head(self.stack.layer_norm(states) if self.norms_first else states)
        return logits + self.net.final_logits_bias if hasattr(self.net, "final_logits_bias") else logits
