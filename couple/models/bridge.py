"""Maps one model's encoder states into the space that another model's decoder expects."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Statistics:
    """The mean and scale of each feature of some states."""

    mean: Tensor
    scale: Tensor

    @staticmethod
    def of(states: Tensor) -> "Statistics":
        scale = states.std(0, correction=0)
        # A feature that hardly varies in the sample must not be blown up.
        return Statistics(states.mean(0), scale.clamp(min=0.1 * float(scale.mean()) + 1e-6))

    @staticmethod
    def standard(width: int) -> "Statistics":
        return Statistics(torch.zeros(width), torch.ones(width))


class Bridge(nn.Module):
    """A map between two models' states: it standardises, maps, and gives the receiver's mean and scale.

    The statistics stay fixed, so the trained map works on values near 1, where one learning rate fits
    every pair of models. Without layers, the whole is affine.
    """

    sender_mean: Tensor
    sender_scale: Tensor
    receiver_mean: Tensor
    receiver_scale: Tensor

    def __init__(
        self, width_in: int, width_out: int, layers: int, requests: int = 0, dropout: float = 0
    ) -> None:
        """`requests` counts the states that it holds to ask for a target. `dropout` acts on its input."""
        super().__init__()
        self.dropout = nn.Dropout(dropout) if dropout else None
        self.linear = nn.Linear(width_in, width_out)
        nn.init.zeros_(self.linear.bias)
        if width_in == width_out:
            nn.init.eye_(self.linear.weight)
        else:
            nn.init.normal_(self.linear.weight, std=width_in**-0.5)
        self.requests = nn.Parameter(torch.zeros(requests, width_out)) if requests else None
        self.layers = nn.ModuleList(_layer(width_out) for _ in range(layers))
        self.calibrate(Statistics.standard(width_in), Statistics.standard(width_out))

    def calibrate(self, sender: Statistics, receiver: Statistics) -> None:
        for side, statistics in (("sender", sender), ("receiver", receiver)):
            self.register_buffer(f"{side}_mean", statistics.mean.clone())
            self.register_buffer(f"{side}_scale", statistics.scale.clone())

    def forward(self, states: Tensor, mask: Tensor, ids: Tensor | None = None) -> Tensor:
        """Where the source's `ids` are negative, the bridge puts the states that it holds."""
        states = (states - self.sender_mean) / self.sender_scale
        states = self.linear(self.dropout(states) if self.dropout else states)
        if self.requests is not None and ids is not None:
            held = nn.functional.embedding((-1 - ids).clamp(min=0), self.requests)
            states = torch.where(ids[..., None] < 0, held, states)
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=~mask)
        return states * self.receiver_scale + self.receiver_mean

    def affine(self) -> tuple[Tensor, Tensor]:
        """The weight and bias of the whole bridge."""
        assert not self.layers
        weight = self.receiver_scale[:, None] * self.linear.weight / self.sender_scale
        return weight, self.receiver_scale * self.linear.bias + self.receiver_mean - weight @ self.sender_mean


def _layer(width: int) -> nn.Module:
    heads = next(count for count in range(max(width // 64, 1), 0, -1) if width % count == 0)
    layer = nn.TransformerEncoderLayer(
        width, heads, 2 * width, dropout=0.1, batch_first=True, norm_first=True
    )
    # A fresh layer adds nothing, so the receiver still gets the statistics that it expects.
    for output in (layer.self_attn.out_proj, layer.linear2):
        nn.init.zeros_(output.weight)
        nn.init.zeros_(output.bias)
    return layer
