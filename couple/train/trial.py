"""Finds out before step 1, rather than hours later, whether a run fits the memory and the disk."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from couple.console import say
from couple.devices.capacity import room_on, room_text
from couple.devices.out_of_memory import is_out_of_memory, size_text
from couple.kernels.recompute import recompute
from couple.prepare.memory import Memory, estimate_memory, leaner, remedy, with_saving
from couple.prepare.prepared import Prepared
from couple.spec.schema import Training
from couple.train.accelerator import Accelerator
from langbins.errors import InputError

# A CPU takes the trial only if the estimate, times this, exceeds its memory.
AMPLE = 1.5


def require_room(prepared: Prepared, memory: Memory) -> None:
    """Refuses weights beyond the memory, since Linux would grant them and then kill the process."""
    if memory.weights + memory.gradients + memory.optimizer > room_on(prepared.group.device):
        raise _out_of_memory(prepared, sub_batches_matter=False)


def needs_trial(device: torch.device, memory: Memory) -> bool:
    """On a CPU the trial takes as long as several steps, and the estimate is known to hold."""
    return device.type != "cpu" or AMPLE * memory.total > room_on(device)


def tried(prepared: Prepared, accelerator: Accelerator, given: Training) -> Prepared:
    """Changes the settings until the largest sub-batches fit. Those that were `given` stay."""
    while not all(accelerator.group.gather(_fits(prepared, accelerator))):
        if not (saving := leaner(prepared, given)):
            sized = bool(given.tokens_per_sub_batch or given.sentences_per_sub_batch)
            raise _out_of_memory(prepared, sub_batches_matter=sized)
        prepared = with_saving(prepared, saving)
        if saving.key == "gradient_checkpointing":
            for layer in (layer for model in prepared.system.models.values() for layer in model.layers()):
                recompute(layer)
        say(f"Out of memory in the trial: {saving.words}.")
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
