import copy

import pytest
import torch
from torch import nn

from couple.kernels import products

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch has no oneDNN")


@pytest.fixture
def layers(monkeypatch):
    """A plain layer, its tuned copy with oneDNN on whatever the processor, and the calls that oneDNN got."""
    calls, product = [], torch.ops.mkldnn._linear_pointwise
    monkeypatch.setattr(products, "USE_ONEDNN", True)
    monkeypatch.setattr(
        torch.ops.mkldnn, "_linear_pointwise", lambda *given: calls.append(1) or product(*given)
    )
    torch.manual_seed(0)
    tuned = copy.deepcopy(plain := nn.Linear(64, 512))
    products.tune_products(tuned)
    return plain, copy.deepcopy(tuned), calls


@pytest.mark.parametrize("shape", [(704, 64), (7, 100, 64)])
@torch.no_grad()
def test_a_linear_layer_gives_the_plain_values(layers, shape):
    (plain, tuned, calls), states = layers, torch.randn(shape)
    torch.testing.assert_close(tuned(states), plain(states), atol=1e-4, rtol=1e-4)
    assert calls


def test_gradients_and_autocast_keep_torchs_own_matmul(layers):
    (_, tuned, calls), states = layers, torch.randn(700, 64)
    assert tuned(states).requires_grad
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        assert tuned(states).dtype == torch.bfloat16
    assert not calls
