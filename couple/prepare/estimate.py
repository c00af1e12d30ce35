"""Holds an estimate of memory. The report reads it, so this module needs no torch."""

from pydantic import BaseModel


class Memory(BaseModel):
    """Estimated bytes on one device, for sub-batches of `tokens`."""

    weights: int
    gradients: int
    optimizer: int
    activations: int
    # The interpreter, the libraries and the tokenizers.
    overhead: int = 0
    total: int
    tokens: int
