"""Give a model's modules faster `forward` methods."""

from torch import nn

from couple.models.fast.dropout import Dropout


def tune(net: nn.Module) -> None:
    """Make `net` train faster, in place, with the same parameters under the same names."""
    for module in net.modules():
        if type(module) is nn.Dropout:
            module.__class__ = Dropout
