"""Faster ways to compute what stock torch and transformers compute in training."""

from couple.models.fast.layers import tune
from couple.models.fast.loss import chunked_loss
from couple.models.fast.process import keeping_few_kernels, keeping_freed_memory, return_freed_memory
from couple.models.fast.products import stock_layers, tune_products

__all__ = [
    "chunked_loss",
    "keeping_few_kernels",
    "keeping_freed_memory",
    "return_freed_memory",
    "stock_layers",
    "tune",
    "tune_products",
]
