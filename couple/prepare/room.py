"""Refuses models that cannot fit the memory or the disk, before their weights are fetched or made."""

import shutil
from pathlib import Path

import torch

from couple.console import warn
from couple.devices.capacity import room_on, room_text
from couple.devices.out_of_memory import size_text
from couple.distributed.group import ProcessGroup
from couple.models.build.system import SystemBuilder
from couple.prepare.stages import trained_parts
from couple.spec import defaults
from couple.spec.schema import Training
from langbins.errors import InputError

_FLOAT = 4


def shard_count(training: Training, group: ProcessGroup) -> int:
    return group.size if training.sharding or training.offload else 1


def require_room(builder: SystemBuilder, group: ProcessGroup, run: Path) -> None:
    spec, training, trained, stored = builder.spec, builder.spec.training, 0, 0
    for name, model in builder.shapes().items():
        parts = {part for stage in range(len(spec.stages())) for part in trained_parts(spec, stage)[name]}
        own = sum(model.get_parameter(each).numel() for each in model.parameters_in(parts))
        config, _, _, saved = builder.configured[name]
        whole = model.parameters() if config.architecture else saved.tensors.values() if saved else ()
        trained, stored = trained + own, stored + max(own, sum(each.numel() for each in whole))
    # A trained weight has a gradient and two moments.
    state, host = 4 * _FLOAT * trained // shard_count(training, group), torch.device("cpu")
    for device, need in ((host if training.offload else group.device, state), (host, _FLOAT * stored)):
        if need > room_on(device):
            raise InputError(
                f"The models are too large: {trained:,} trained weights take at least "
                f"{size_text(need)}, and {room_text(device)}. Make a new model smaller, train fewer parts "
                '(such as "train": "lora"), or set training.sharding and start several --processes.'
            )
    if group.is_first:
        _require_disk(_FLOAT * (stored + 2 * trained), training, run)


def _require_disk(checkpoint: int, training: Training, folder: Path) -> None:
    """A checkpoint is written beside the kept ones and the best, before the oldest goes."""
    free = shutil.disk_usage(
        next(each for each in (folder, *folder.absolute().parents) if each.exists())
    ).free
    is_open = not (training.epochs or training.steps or "average" in training.model_fields_set)
    most = max(training.keep_checkpoints, defaults.AVERAGED if is_open else training.average) + 2
    facts = f"A checkpoint takes about {size_text(checkpoint)}, and {folder} has {size_text(free)} free"
    if free < 2 * checkpoint:
        raise InputError(f"{facts}: too little for two. Make room, or give another --output.")
    if free < most * checkpoint:
        warn(f"{facts}. The run holds up to {most} at a time: make room, or lower training.keep_checkpoints.")
