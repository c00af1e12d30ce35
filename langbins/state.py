"""All that a checkpoint needs to know about the data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DataState:
    """A position in the plan: the next step is number `index` of epoch `epoch`, both counted from 0."""

    epoch: int = 0
    index: int = 0
