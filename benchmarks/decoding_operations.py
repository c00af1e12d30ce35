"""Counts the operations for each decoded token at NLLB's depth: python -m benchmarks.decoding_operations

The network is narrow and random, and its matrices are in bf16, as on a GPU. Decoding takes the same code path
on every device. The count includes the search's work on the host, which launches no kernel.
"""

import os
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import torch
import transformers
from torch.profiler import ProfilerActivity, profile
from transformers.modeling_outputs import BaseModelOutput

from benchmarks.arms import report
from benchmarks.operations import launches
from couple.decoding.search import Search
from couple.decoding.steppers import decode

_WIDTH, _LAYERS, _BEAMS = 32, 12, 4
_PAD, _END = 1, 2
# Rows end one after another, as real ones do.
_CAPS = [9, 16, 11, 10, 13, 12, 15, 14]


def _network() -> Any:
    torch.manual_seed(0)
    shape = {"decoder_layers": _LAYERS, "decoder_attention_heads": 2, "decoder_ffn_dim": _WIDTH}
    config = transformers.M2M100Config(vocab_size=1000, d_model=_WIDTH, encoder_layers=0, **shape)
    net = transformers.M2M100ForConditionalGeneration(config).eval().requires_grad_(False)
    for module in net.modules():
        if isinstance(module, torch.nn.Linear):
            module.bfloat16()
    net.get_decoder().embed_tokens.register_forward_hook(lambda _, __, states: states.float())
    return net


def main() -> None:
    net, memory = _network(), torch.randn(len(_CAPS), max(_CAPS), _WIDTH)
    mask = torch.arange(max(_CAPS)) < torch.tensor(_CAPS)[:, None]

    def own() -> None:
        decode(net, memory, mask, [_END], _CAPS, Search(_BEAMS, _END, _PAD, banned=(_END,)))

    def generate() -> None:
        source = {"encoder_outputs": BaseModelOutput(last_hidden_state=memory), "attention_mask": mask}
        net.generate(**source, num_beams=_BEAMS, max_new_tokens=max(_CAPS), suppress_tokens=[_END])

    arms: dict[str, Callable[[], None]] = {
        "generate": generate,
        "couple with the stock layers": patch.dict(os.environ, COUPLE_STOCK_LAYERS="1")(own),
        "couple": own,
    }
    for name, work in arms.items():
        with torch.autocast("cpu"), profile(activities=[ProfilerActivity.CPU]) as profiler:
            work()
        count = len([*launches(event for event in profiler.events() if event.cpu_parent is None)])
        report(name, a_step=round(count / max(_CAPS)), a_token=round(count / sum(_CAPS), 1))


if __name__ == "__main__":
    main()
