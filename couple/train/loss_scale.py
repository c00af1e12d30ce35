"""Mixed precision in training: fp16's loss scale, and the precision that a resumed run keeps."""

from dataclasses import dataclass

import torch

from couple.devices.precision import Precision, launched_precision
from couple.runs.state import SavedState

_STEPS_BEFORE_GROWTH = 1000


@dataclass
class LossScale:
    """The factor on fp16's loss. It is as high as it can be without overflow."""

    value: float = 2.0**14
    good_steps: int = 0

    def update(self, finite: bool) -> None:
        self.good_steps = self.good_steps + 1 if finite else 0
        if not finite:
            self.value = max(self.value / 2, 1.0)
        elif self.good_steps % _STEPS_BEFORE_GROWTH == 0:
            self.value *= 2


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type


def resumed_precision(
    fresh: Precision, asked: str, stored: str, state: SavedState, device: torch.device
) -> Precision:
    """The precision to go on in. `asked` and `stored` are training.precision now and at the checkpoint.

    `auto` is settled anew only on another kind of device, or after a change of the setting.
    """
    before = state.environment
    still_auto = asked == stored == "auto" and not launched_precision(asked)
    if fresh.products == before["precision"] or (still_auto and before["device"] == device_name(device)):
        return Precision(before["precision"], state.frozen_weights)
    return fresh
