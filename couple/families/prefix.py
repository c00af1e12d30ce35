"""Whether a decoder-only model can take another model's states in place of its tokens' embeddings."""

from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from transformers.modeling_layers import GradientCheckpointingLayer


class _ReachedError(Exception):
    """Ends a forward pass at its first layer, so that a large model's other weights are never read."""


@torch.no_grad()
def prefix_obstacle(net: Any) -> str | None:
    """Says why the model cannot take states as a prefix, or returns None if it can."""
    table, ids = net.get_input_embeddings(), torch.arange(3)[None]
    if any(name.endswith("embed_tokens_per_layer") for name, _ in net.named_modules()):
        return "each of its layers looks up the tokens"
    if table.weight.shape[1] != net.config.hidden_size:
        return "its embeddings are not as wide as its layers"
    try:
        given, embedded = _layer_inputs(net, input_ids=ids), _layer_inputs(net, inputs_embeds=table(ids))
    except Exception:  # Architectures refuse `inputs_embeds` in many ways.
        return "it takes no embeddings in place of tokens"
    is_same = len(given) == len(embedded) and all(map(torch.equal, given, embedded))
    return None if is_same else "it treats embeddings differently from the tokens that they stand for"


def _layer_inputs(net: Any, **inputs: Tensor) -> list[Tensor]:
    """Returns the tensors that the first layer is given or, without such a layer, the stack's output."""

    def stop(_: nn.Module, args: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        raise _ReachedError(*args, *keywords.values())

    layer = next((each for each in net.modules() if isinstance(each, GradientCheckpointingLayer)), None)
    with layer.register_forward_pre_hook(stop, with_kwargs=True) if layer else nullcontext():
        try:
            return [net.base_model(**inputs, use_cache=False).last_hidden_state]
        except _ReachedError as reached:
            return [each for each in reached.args if isinstance(each, Tensor)]
