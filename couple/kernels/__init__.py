"""Faster ways to compute what stock torch and transformers compute in training."""

from couple.kernels.layers import tune
from couple.kernels.loss import chunked_loss
from couple.kernels.products import stock_layers, tune_products

__all__ = ["chunked_loss", "stock_layers", "tune", "tune_products"]
