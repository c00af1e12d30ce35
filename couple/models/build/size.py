"""How large a spec's models will be, known from their configs before any weights are fetched or made."""

from collections import Counter
from dataclasses import dataclass

from couple.models.build.context import BuildContext, Configured
from couple.models.model import parts_of
from couple.pretrained.weights import empty_network


@dataclass(frozen=True)
class Size:
    """Counts of weights. `stored` are those that a checkpoint holds, the trained ones among them."""

    trained: int = 0
    stored: int = 0

    def __add__(self, other: "Size") -> "Size":
        return Size(self.trained + other.trained, self.stored + other.stored)


def size_of(context: BuildContext, model: Configured, anchor_width: int) -> Size:
    """Near enough to tell whether it fits."""
    config, assets = model.config, model.assets
    counts: Counter[str] = Counter()
    if config.bridge_layers is not None:
        widths = assets.width, anchor_width
        counts["bridges"] = 2 * widths[0] * widths[1] + 8 * config.bridge_layers * sum(w * w for w in widths)
    if config.architecture or not context.is_frozen:
        net = empty_network(assets.family, assets.base_config)
        rows = len(net.get_input_embeddings().weight)
        for weight, part in parts_of(net, assets.family):
            if part == "embeddings":
                counts[part] += weight.numel() // rows * (len(assets.tokenizer) if assets.changes else rows)
                continue
            counts[part] += 0 if config.body else weight.numel()
            sets = 1 + (config.adapts_encoder and part == "encoder")
            counts["adapters"] += sets * (config.lora_rank or 0) * sum(weight.shape) * (weight.ndim == 2)
    parts = {part for trained in context.whole.trains(context.name) for part in context.spec.parts(trained)}
    trained = sum(counts[part] for part in parts | {"bridges"})
    brought = sum(tensor.numel() for tensor in model.saved.tensors.values()) if model.saved else 0
    return Size(trained, max(counts.total() if config.architecture else trained, brought))
