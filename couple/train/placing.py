"""Makes a built system ready to train on its device."""

import os
from typing import Any

import torch

from couple.console import warn
from couple.models.dropout import set_dropout, stop_layerdrop
from couple.models.fast import tune, tune_process
from couple.models.system import System
from couple.spec.schema import Spec
from couple.team import Team
from couple.train.sharding import shard


def place(system: System, spec: Spec, team: Team) -> None:
    training = spec.training
    tune_process()
    if team.device.type == "cuda" and team.device.index is not None:
        torch.cuda.set_device(team.device)
    if training.deterministic:
        # cuBLAS reads this when it is first used.
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(training.deterministic)
    for name, model in system.models.items():
        if (rate := spec.models[name].dropout) is not None:
            set_dropout(model, rate)
        if training.sharding and stop_layerdrop(model):
            warn(f'LayerDrop is off in "{name}": sharded processes must all run the same layers.')
        if training.gradient_checkpointing:
            _recompute_layers(model.net)
        tune(model.net)
        if training.compile:
            for layer in model.layers():
                layer.compile(dynamic=True)
    if training.sharding and team.size == 1:
        warn("training.sharding has no effect on one process. Start several with --processes.")
    if training.sharding and team.size > 1:
        shard(system, team)
    else:
        system.to(team.device)
    system.train()


def _recompute_layers(net: Any) -> None:
    enable = getattr(net, "activation_checkpointing_enable", None) or net.gradient_checkpointing_enable
    enable({"use_reentrant": False})
    # That call also makes embeddings' outputs ask for a gradient, which only the reentrant kind needs.
    if getattr(net, "_require_grads_hooks", None):
        net.disable_input_require_grads()
