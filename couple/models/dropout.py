"""Sets dropout on built modules. Most hold it as a float copied from the config, which no longer counts."""

from torch import nn

_RATES = ("dropout", "attention_dropout", "activation_dropout", "layerdrop")


def set_dropout(model: nn.Module, rate: float) -> None:
    """Sets `rate` between the sub-layers, and turns all other dropout off. So 0 leaves nothing random."""
    for path, module in model.named_modules():
        in_attention = "Attention" in type(module).__name__
        if isinstance(module, nn.Dropout):
            module.p = 0.0 if path.endswith("attn_dropout") else rate
        for name in _RATES:
            if isinstance(getattr(module, name, None), int | float):
                setattr(module, name, rate if name == "dropout" and not in_attention else 0.0)


def has_dropout(model: nn.Module) -> bool:
    """True if the model has dropout outside attention, which Llama's family lacks."""
    return any(isinstance(module, nn.Dropout) for module in model.modules())


def stop_layerdrop(model: nn.Module) -> bool:
    """Turns LayerDrop off, and returns whether it was on."""
    dropping = [module for module in model.modules() if getattr(module, "layerdrop", 0)]
    for module in dropping:
        vars(module)["layerdrop"] = 0.0
    return bool(dropping)
