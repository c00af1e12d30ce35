"""The tuned layers: a faster `forward` for one model's modules, which leaves their classes alone."""

from collections.abc import Callable
from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn

from couple.kernels import m2m100, t5
from couple.kernels.dropout import dropout_forward
from couple.kernels.half import adapted_forward, is_adapted
from couple.kernels.layout import Layout
from couple.kernels.products import stock_layers, tune_products
from couple.versions import package_version

# The tuned layers restate these libraries' own. Add a release once tests/couple/kernels passes on it.
TESTED_RELEASES = {"transformers": ("5.27",), "peft": ("0.22",)}
_ENCODER_ARGUMENTS = {"input_ids", "attention_mask"}
_DECODER_ARGUMENTS = {"input_ids", "encoder_hidden_states", "encoder_attention_mask", "use_cache"}


def tune(net: nn.Module) -> None:
    """Make `net` train faster, in place, with the same parameters under the same names.

    In training mode the stacks of M2M-100, T5 and mT5 skip padding, so their states at padded positions
    mean nothing. Evaluation mode on a CPU, and any call but the trainer's, runs transformers' own stacks.
    """
    if stock_layers():
        return
    tune_products(net)
    stacks, adapters = is_tested("transformers"), is_tested("peft")
    for module in net.modules():
        if type(module) is nn.Dropout:
            _bind(module, dropout_forward)
        elif adapters and is_adapted(module):
            _bind(module, adapted_forward)
        elif stacks and type(module).__name__ in ("M2M100Encoder", "M2M100Decoder"):
            _tune_stack(module, module.get_submodule("layers"), m2m100.stack, m2m100.layer)
        elif stacks and type(module).__name__ in ("T5Stack", "MT5Stack"):
            _tune_stack(module, module.get_submodule("block"), t5.stack, t5.layer)


def is_tested(library: str) -> bool:
    """Whether the installed release is one that the tuned layers were tested on. Others run stock code."""
    return ".".join((package_version(library) or "").split(".")[:2]) in TESTED_RELEASES[library]


def _bind(module: nn.Module, forward: Callable[..., Any]) -> None:
    # A bound method follows its module through `copy.deepcopy`, which a closure over the module would not.
    module.forward = MethodType(forward, module)


def _tune_stack(
    stack: nn.Module, layers: nn.Module, packed_stack: Callable[..., Tensor], packed_layer: Callable[..., Any]
) -> None:
    from transformers.modeling_outputs import BaseModelOutput

    def stack_forward(self: Any, *args: Any, **kwargs: Any) -> Any:
        # A stock stack reads its mask on the host, so even a frozen encoder would stall an accelerator.
        wanted = self.training or self.device.type != "cpu"
        # Where the states are fp16, as the norms then are, the stock layers clamp them.
        norm = getattr(self, "layer_norm", None) or self.final_layer_norm
        plain = wanted and not args and norm.weight.dtype != torch.float16
        inputs = _packed_inputs(self, kwargs) if plain else None
        if inputs is None:
            return type(self).forward(self, *args, **kwargs)
        _, layout, _, _ = inputs
        return BaseModelOutput(last_hidden_state=layout.unpack(packed_stack(self, *inputs)))

    def layer_forward(self: Any, *args: Any, **kwargs: Any) -> Any:
        packed = len(args) > 1 and isinstance(args[1], Layout)
        return (packed_layer if packed else type(self).forward)(self, *args, **kwargs)

    _bind(stack, stack_forward)
    for layer in layers.children():
        _bind(layer, layer_forward)


def _packed_inputs(
    stack: Any, arguments: dict[str, Any]
) -> tuple[Tensor, Layout, Tensor | None, Layout | None] | None:
    """The ids, their layout, the packed encoder states and theirs; None for a call that asks for more."""
    given = {name: value for name, value in arguments.items() if value is not None}
    decoding = "encoder_hidden_states" in given
    mask = given.get("encoder_attention_mask" if decoding else "attention_mask")
    if mask is None or mask.dim() != 2:
        return None
    if not decoding and given.keys() == _ENCODER_ARGUMENTS:
        return given["input_ids"], Layout(mask.bool()), None, None
    if decoding and given.keys() == _DECODER_ARGUMENTS and not given["use_cache"]:
        ids, source = given["input_ids"], Layout(mask.bool())
        pad = stack.config.pad_token_id
        target = Layout.of_target(ids, -1 if pad is None else pad)
        return ids, target, source.pack(given["encoder_hidden_states"]), source
    return None
