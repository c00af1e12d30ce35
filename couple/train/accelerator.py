"""Steps the optimizer over all processes, and holds what a checkpoint saves.

accelerate's own `Accelerator` does not fit: its `save_state` pickles, and its DDP reduces idle parts too.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

import torch
from torch import Tensor

from couple.devices.precision import Precision
from couple.distributed.replication import Replicated
from couple.models.batch import Batch
from couple.models.system import System
from couple.spec.schema import Training
from couple.train import loss_scale
from couple.train.optimizer import Optimizer

_PART_SIZE = 2**22


@dataclass(frozen=True)
class Update:
    """The outcome of a step, over all processes. A step that is not finite changed nothing."""

    # The summed loss of each sub-batch.
    losses: list[float]
    # Those that any process voted for.
    votes: set[str]
    grad_norm: float
    grad_magnitude: dict[str, float]
    finite: bool
    # fp16 looks for its loss scale by overflowing, which is no fault of the rows.
    rescaled: bool


class Accelerator:
    """Runs passes in the run's precision, and turns all processes' gradients into one update."""

    def __init__(
        self, training: Training, parallel: Replicated, optimizer: Optimizer, types: Precision
    ) -> None:
        self.group, self.parallel, self.optimizer = parallel.group, parallel, optimizer
        self._types, self.precision = types, types.products
        self._clip = training.clip_norm or math.inf
        self._states: dict[str, Any] = {}
        self._loss_scale = self.register("loss_scale", loss_scale.LossScale())

    def register(self, name: str, state: Any) -> Any:
        """Has checkpoints hold a dataclass of JSON values, and returns it."""
        self._states[name] = state
        return state

    def states(self) -> dict[str, Any]:
        states = {name: asdict(state) for name, state in self._states.items()}
        return states | {"frozen_weights": self._types.frozen}

    def restore(self, states: Mapping[str, Any], moments: Mapping[str, Tensor]) -> None:
        for name, state in self._states.items():
            vars(state).update(states[name])
        self.optimizer.load_state(moments)

    def collected(self, tensors: Iterable[tuple[str, Tensor]]) -> dict[str, Tensor]:
        """Gathers whole tensors on the first process's CPU. All processes must call it."""
        whole = ((name, self.parallel.full(tensor)) for name, tensor in tensors)
        return {name: tensor.cpu() for name, tensor in whole if self.group.is_first}

    def seed(self, seed: int) -> None:
        """LayerDrop draws on the CPU, dropout on the device. `torch.manual_seed` is far slower."""
        torch.default_generator.manual_seed(seed)
        if self.group.device.type != "cpu":
            torch.get_device_module(self.group.device).manual_seed(seed)

    def autocast(self) -> AbstractContextManager[object]:
        return self._types.autocast(self.group.device)

    @property
    def _scale(self) -> float:
        return self._loss_scale.value if self.precision == "fp16" else 1.0

    def learn_from(self, system: System, batch: Batch, smoothing: float, weight: float) -> Tensor:
        """Adds the gradient of a sub-batch's summed loss, times `weight`, and returns that loss."""
        with self.autocast():
            loss, _ = system(batch.to(self.group.device), smoothing)
        # LayerDrop may have skipped every trained layer.
        if loss.requires_grad:
            (loss * (weight * self._scale * self.parallel.loss_factor)).backward()
        return loss.detach()

    def step(
        self, used: Sequence[str], rate: float, losses: Tensor, votes: Mapping[str, bool], measure: bool
    ) -> Update:
        """Updates the `used` parameters. The losses and votes of all processes travel together."""
        gradients, scale = self._summed_gradients(used), self._scale
        cast = torch.tensor([*votes.values()], dtype=losses.dtype).to(
            losses.device, non_blocking=losses.is_cuda
        )
        totals = self.group.sum_(torch.cat([losses, cast]))
        squares = torch.nn.utils.get_total_norm(gradients.values()).square()
        norm = self.parallel.over_slices(squares).sqrt() / scale
        magnitudes = self._magnitudes(gradients) if measure else {}
        failed = ~(norm + totals.sum()).isfinite()
        self.optimizer.step(rate, list(gradients.values()), scale * (norm / self._clip).clamp(min=1), failed)

        # The one place where a step waits for the device.
        figures = iter(
            torch.cat([totals, torch.stack([norm, failed.to(norm), *magnitudes.values()])]).tolist()
        )
        summed = list(islice(figures, len(losses)))
        carried = {name for name in votes if next(figures)}
        grad_norm, finite = next(figures), not next(figures)
        if self.precision == "fp16":
            self._loss_scale.update(finite)
        return Update(
            losses=summed,
            votes=carried,
            grad_norm=grad_norm,
            grad_magnitude={name: next(figures) / scale for name in magnitudes},
            finite=finite,
            rescaled=not finite and scale > 1 and math.isfinite(sum(summed)),
        )

    def _summed_gradients(self, used: Sequence[str]) -> dict[str, Tensor]:
        gradients = {}
        for name in used:
            parameter = self.optimizer.parameters[name]
            if parameter.grad is None:
                # Another process ran its route, or LayerDrop skipped it.
                parameter.grad = torch.zeros_like(parameter)
            gradients[name] = self.parallel.local(parameter.grad)
        self.parallel.sum_gradients(list(gradients.values()))
        return gradients

    def _magnitudes(self, gradients: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Returns each model's mean absolute gradient."""
        by_model: dict[str, list[str]] = {}
        for name in gradients:
            by_model.setdefault(name.partition(".")[0], []).append(name)
        return {
            model: self.parallel.over_slices(_absolute_sum(gradients[name] for name in names))
            / sum(self.optimizer.parameters[name].numel() for name in names)
            for model, names in by_model.items()
        }


def _absolute_sum(tensors: Iterable[Tensor]) -> Tensor:
    """Sums in parts, since a copy of NLLB's embeddings would take a gigabyte."""
    parts = (part for tensor in tensors for part in tensor.flatten().split(_PART_SIZE))
    return torch.stack([part.abs().sum() for part in parts]).sum()
