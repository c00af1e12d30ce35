"""Finds out before step 1, rather than hours later, whether a run fits the memory and the disk."""

import gc
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from couple.console import say, warn
from couple.devices.capacity import room_on, room_text
from couple.devices.out_of_memory import is_out_of_memory, size_text
from couple.distributed.group import ProcessGroup
from couple.kernels.recompute import recompute
from couple.models.build.size import Size
from couple.prepare.memory import Memory, estimate_memory, leaner, remedy, shard_count, with_training
from couple.prepare.prepared import Prepared
from couple.spec import defaults
from couple.spec.schema import Training
from couple.train.accelerator import Accelerator
from langbins.errors import InputError

_FLOAT = 4
# A CPU takes the trial only if the estimate, times this, exceeds its memory.
AMPLE = 1.5


def admit(size: Size, training: Training, group: ProcessGroup, folder: Path) -> None:
    """Refuses models that cannot fit, before their weights are fetched or made."""
    # A trained weight has a gradient and two moments.
    state = 4 * _FLOAT * size.trained // shard_count(training, group)
    host = torch.device("cpu")
    for device, need in ((host if training.offload else group.device, state), (host, _FLOAT * size.stored)):
        if need > room_on(device):
            raise InputError(
                f"The models are too large: {size.trained:,} trained weights take at least "
                f"{size_text(need)}, and {room_text(device)}. Make a new model smaller, train fewer parts "
                '(such as "train": "lora"), or set training.sharding and start several --processes.'
            )
    if group.is_first:
        _require_disk(_FLOAT * (size.stored + 2 * size.trained), training, folder)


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


def require_room(prepared: Prepared, memory: Memory) -> None:
    """Linux lets a process allocate more than there is, and then kills it without a word."""
    if memory.weights + memory.gradients + memory.optimizer > room_on(prepared.group.device):
        raise _out_of_memory(prepared, sub_batches_matter=False)


def needs_trial(device: torch.device, memory: Memory) -> bool:
    """On a CPU the trial takes as long as several steps, and the estimate is known to hold."""
    return device.type != "cpu" or AMPLE * memory.total > room_on(device)


def tried(prepared: Prepared, accelerator: Accelerator, given: Training) -> Prepared:
    """With settings under which the largest sub-batches do fit. Only those that were not `given` give way."""
    while not all(accelerator.group.gather(_fits(prepared, accelerator))):
        before = prepared.spec.training
        if not (step := leaner(prepared, given)):
            sized = bool(given.tokens_per_sub_batch or given.sentences_per_sub_batch)
            raise _out_of_memory(prepared, sub_batches_matter=sized)
        prepared = with_training(prepared, step[0])
        if step[0].gradient_checkpointing and not before.gradient_checkpointing:
            for layer in (layer for model in prepared.system.models.values() for layer in model.layers()):
                recompute(layer)
        say(f"Out of memory in the trial: {step[1]}.")
    return prepared


@contextmanager
def naming_the_remedy(prepared: Prepared, *, sub_batches_matter: bool = True) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if is_out_of_memory(error):
            raise _out_of_memory(prepared, sub_batches_matter=sub_batches_matter) from None
        raise


def _fits(prepared: Prepared, accelerator: Accelerator) -> bool:
    try:
        _run_largest(prepared, accelerator)
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        fits = False
    else:
        fits = True
    accelerator.optimizer.discard_gradients()
    if not fits:
        group, training = accelerator.group, prepared.spec.training
        if not accelerator.parallel.recover(
            prepared.system, f"trial-{training.tokens_per_sub_batch}-{training.gradient_checkpointing}"
        ):
            raise _out_of_memory(prepared, sub_batches_matter=True)
        gc.collect()
        if group.device.type != "cpu":
            torch.get_device_module(group.device).empty_cache()
    return fits


def _run_largest(prepared: Prepared, accelerator: Accelerator) -> None:
    system, optimizer, local = prepared.system, accelerator.optimizer, accelerator.parallel.local
    # Room for the two moments of each weight that has none yet.
    moments = [
        local(weight).new_empty(2, local(weight).numel())
        for weight in optimizer.parameters.values()
        if weight not in optimizer.adamw.state
    ]
    for stage in prepared.stages:
        system.set_trained(stage.trained)
        # All but the first pass of a step run beside the gradients of the earlier ones.
        accelerator.optimizer.discard_gradients()
        for weight in system.trainable().values():
            weight.grad = torch.zeros_like(weight)
        for sub_batch in stage.plan.largest(prepared.spec.training.budget):
            batch = system.batch(sub_batch.route, sub_batch.examples())
            accelerator.learn_from(system, batch, 0.0, weight=0.0)
    del moments


def _out_of_memory(prepared: Prepared, *, sub_batches_matter: bool) -> InputError:
    return InputError(
        f"Out of memory. {remedy(prepared, sub_batches_matter=sub_batches_matter)} Training takes about "
        f"{size_text(estimate_memory(prepared).total)}, and {room_text(prepared.group.device)}."
    )
