"""Estimates the memory that training takes, from the models' shapes alone, and finds settings that fit."""

from collections.abc import Iterator
from dataclasses import replace

from torch import nn
from transformers.modeling_layers import GradientCheckpointingLayer

from couple.console import say
from couple.devices.capacity import room_on, room_text
from couple.devices.out_of_memory import size_text
from couple.kernels.loss import working_bytes
from couple.models.batch import Batch
from couple.models.model import Model
from couple.models.placement import weight_bytes
from couple.models.shortlist import shortlist_rows
from couple.prepare.estimate import Memory
from couple.prepare.prepared import Prepared
from couple.prepare.resolve import Saving, leaner_spec
from couple.prepare.room import shard_count
from couple.spec.schema import Training

_FLOAT = 4
# In half precision, the norms' inputs stay in fp32.
_HALF_WITH_NORMS = 2.6
# Some maps share their input, and some outputs are not needed again.
_KEPT_SHARE = 0.8
# Python with torch and transformers, and the libraries' working space on a GPU.
_LIBRARIES = {True: 560_000_000, False: 300_000_000}
_BYTES_A_PIECE = 700
# Blocks of many sizes leave gaps between them.
_FRAGMENTATION = 1.2
# The share of a device's memory that an estimate may take.
_SAFE_SHARE = 0.9
# Smaller sub-batches lose more speed than gradient checkpointing does.
_EFFICIENT_BUDGET = 1024
_SMALLEST_BUDGET = 16


def estimate_memory(prepared: Prepared) -> Memory:
    system, training, trained = prepared.system, prepared.spec.training, prepared.trained_weights
    on_cpu, shards = prepared.group.device.type == "cpu", shard_count(training, prepared.group)
    sliced = bool(training.sharding or training.offload)
    weights = weight_bytes(system.models.values(), trained, prepared.precision, sliced=sliced) // shards
    gradients = _FLOAT * sum(weight.numel() for weight in trained) // shards
    if training.offload and not on_cpu:
        # The GPU holds only what is at work, of which the embeddings are the most.
        weights, gradients = 2 * _FLOAT * max(each.numel() for each in system.parameters()), 0
    activations, tokens = max(_passes(prepared))
    pieces = sum(len(model.tokenizer) for model in system.models.values())
    overhead = _LIBRARIES[on_cpu] + _BYTES_A_PIECE * pieces * on_cpu
    activations += _cached_bytes(prepared)
    return Memory(
        weights=weights,
        gradients=gradients,
        optimizer=2 * gradients,
        activations=activations,
        overhead=overhead,
        total=weights + 3 * gradients + activations + overhead,
        tokens=tokens,
    )


def leaner(prepared: Prepared, given: Training) -> Saving | None:
    """The next change to try. What the user has `given` stays."""
    training = prepared.spec.training
    key, size = training.budget_setting
    may_lower = size > _SMALLEST_BUDGET and not (given.tokens_per_sub_batch or given.sentences_per_sub_batch)
    may_recompute = not (
        training.gradient_checkpointing or "gradient_checkpointing" in given.model_fields_set
    )
    if (
        training.encoder_cache_mb
        and "encoder_cache_mb" not in given.model_fields_set
        and _cached_bytes(prepared)
    ):
        return Saving("encoder_cache_mb", 0, "keeping no encoder states")
    if may_recompute and not (may_lower and size > _EFFICIENT_BUDGET):
        return Saving("gradient_checkpointing", True, "turning gradient checkpointing on")
    if may_lower:
        return Saving(key, size // 2, f"lowering the word budget to {size // 2}")
    return None


def with_saving(prepared: Prepared, saving: Saving) -> Prepared:
    return replace(prepared, spec=leaner_spec(prepared.spec, saving))


def fitted(prepared: Prepared, given: Training) -> Prepared:
    """Takes the first settings whose estimate fits every process's device. If none do, nothing changes."""
    room = _SAFE_SHARE * min(prepared.group.gather(room_on(prepared.group.device)))
    tried, changes, first = prepared, {}, estimate_memory(prepared)
    total = first.total
    while total > room and (saving := leaner(tried, given)):
        tried, changes[saving.key] = with_saving(tried, saving), saving.words
        total = estimate_memory(tried).total
    if total > room or not changes:
        return prepared
    say(
        f"Training would take about {size_text(first.total)}, and {room_text(prepared.group.device)}: "
        f"{' and '.join(changes.values())}."
    )
    return tried


def memory_warnings(prepared: Prepared, memory: Memory) -> Iterator[str]:
    if memory.total > room_on(prepared.group.device):
        yield (
            f"Training takes about {size_text(memory.total)}, and {room_text(prepared.group.device)}. "
            + remedy(
                prepared,
                sub_batches_matter=memory.total - memory.activations < room_on(prepared.group.device),
            )
        )


def remedy(prepared: Prepared, *, sub_batches_matter: bool) -> str:
    if sub_batches_matter:
        key, size = prepared.spec.training.budget_setting
        return (
            f"Run the same command with --set training.{key}={max(size // 2, 1)}; the steps keep their rows. "
            "If that is not enough, set training.gradient_checkpointing or training.sharding, or train "
            "fewer parts."
        )
    halve = "set training.precision to bf16, " if prepared.precision.products == "fp32" else ""
    return (
        f"The weights are the cause, so smaller sub-batches would not help. Stop other jobs, {halve}train "
        'fewer parts (such as "train": "lora"), take a smaller model, set training.offload on a GPU, or '
        "set training.sharding and start several --processes."
    )


def _cached_bytes(prepared: Prepared) -> int:
    encoders = prepared.encoder_cache().encoders
    values = sum(
        int(part.lengths().source.sum()) * encoders[bin_.route.encoder].width
        for bin_ in prepared.bins
        for part in bin_.slices
        if bin_.route.encoder in encoders and not prepared.system.adapts(bin_.route)
    )
    return min(_FLOAT * values, prepared.spec.training.encoder_cache_mb * 10**6)


def _passes(prepared: Prepared) -> Iterator[tuple[int, int]]:
    """The bytes and the positions of each of the largest passes."""
    system, weights = prepared.system, dict(prepared.system.own_parameters())
    for stage in prepared.stages:
        learning = {weights[name] for name in stage.trained}
        for sub_batch in stage.plan.largest(prepared.spec.training.budget):
            batch = system.batch(sub_batch.route, sub_batch.examples())
            size = _kept_bytes(prepared, batch, learning) + _head_bytes(prepared, batch, learning)
            yield round(_FRAGMENTATION * size), max(batch.source.numel(), batch.written.numel())


def _kept_bytes(prepared: Prepared, batch: Batch, learning: set[nn.Parameter]) -> int:
    """What a pass keeps for its backward pass."""
    encoder, decoder = (prepared.system.models[name] for name in batch.route)
    sources, targets = batch.source.shape, batch.written.shape
    reader = prepared.system.reader(batch.route)
    crossed = [reader.stack] if reader and not learning.isdisjoint(reader.stack.parameters()) else []
    stacks = [(encoder, stack, sources, 0) for stack in crossed]
    stacks.append((decoder, decoder.writer.stack, targets, sources[1]))
    kept, largest = 0, 0
    for model, stack, (rows, length), seen in stacks:
        layers = _layers(stack) or [stack]
        each = rows * length * _layer_bytes(prepared, model, layers[0], length + seen)
        # Recomputing keeps only a layer's input.
        recomputed = prepared.spec.training.gradient_checkpointing
        kept += len(layers) * (rows * length * model.width * _FLOAT if recomputed else each)
        largest = max(largest, each * (1 + recomputed))
    bridges = sum(map(_values, prepared.system.bridges(batch.route))) * sources.numel() * _FLOAT
    # The layer at work holds its gradients too.
    return kept + largest + bridges


def _layers(module: nn.Module) -> list[nn.Module]:
    if isinstance(module, GradientCheckpointingLayer):
        return [module]
    return [layer for child in module.children() for layer in _layers(child)]


def _layer_bytes(prepared: Prepared, model: Model, layer: nn.Module, keys: int) -> int:
    """For each position: about the input and the output of every linear map, and the attention's weights."""
    value = _FLOAT if prepared.precision.products == "fp32" else _HALF_WITH_NORMS
    heads = getattr(model.net.config.get_text_config(), "num_attention_heads", 1)
    # A GPU's fused kernel keeps no weights.
    scores = heads * keys if prepared.group.device.type == "cpu" else 0
    return round(_KEPT_SHARE * value * (_values(layer) + 2 * scores))


def _values(module: nn.Module) -> int:
    maps = (weight for name, weight in module.named_parameters() if weight.ndim == 2 and "lora_" not in name)
    return sum(sum(weight.shape) for weight in maps)


def _head_bytes(prepared: Prepared, batch: Batch, learning: set[nn.Parameter]) -> int:
    weight = prepared.system.models[batch.route.decoder].head().weight
    listed = prepared.shortlists.get(batch.route.decoder)
    rows, half = (
        len(weight) if listed is None else shortlist_rows(len(listed)),
        prepared.precision.products != "fp32",
    )
    # A trained head's gradient is made beside that of the earlier passes, and a shortlist is a copy.
    copies = (_FLOAT + 4 * half) if weight in learning else 0 if listed is None else _FLOAT - 2 * half
    return (
        working_bytes(len(batch.labels), rows, prepared.group.device, half) + copies * rows * weight.shape[1]
    )
