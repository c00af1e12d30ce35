import copy

import pytest
import torch
from torch import nn

from couple.kernels import chunked_loss, products, tune

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch has no oneDNN")


@pytest.fixture
def calls(monkeypatch):
    """Turns oneDNN on, whatever the processor, and counts its products."""
    counted, product = [], products._product
    monkeypatch.setattr(products, "USE_ONEDNN", True)
    monkeypatch.setattr(products, "_product", lambda *operands: counted.append(1) or product(*operands))
    torch.manual_seed(0)
    return counted


@pytest.mark.parametrize("shape", [(700, 64), (7, 100, 64)])
@pytest.mark.parametrize(
    ("outputs", "bias", "frozen"), [(512, True, False), (200, False, False), (512, True, True)]
)
def test_a_linear_layer_gives_the_plain_values_and_gradients(calls, shape, outputs, bias, frozen):
    plain = nn.Linear(64, outputs, bias).requires_grad_(not frozen)
    tuned = copy.deepcopy(plain)
    products.tune_products(tuned)
    states, upstream = torch.randn(shape, requires_grad=True), torch.randn(*shape[:-1], outputs)
    results = []
    for layer in (plain, copy.deepcopy(tuned)):
        # In place, as some activations are.
        output = layer(states).relu_()
        learned = [states, *(parameter for parameter in layer.parameters() if parameter.requires_grad)]
        results.append([output, *torch.autograd.grad(output, learned, upstream)])
    assert calls
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("vocab", [5000, 17 * 1024 + 3])
def test_the_loss_gives_the_plain_values_and_gradients(calls, vocab):
    leaves = [torch.randn(size).mul_(0.3).requires_grad_() for size in ((300, 32), (vocab, 32), (vocab,))]
    labels = torch.randint(vocab, (300,))
    plain = nn.functional.cross_entropy(
        nn.functional.linear(*leaves), labels, reduction="sum", label_smoothing=0.1
    )
    ours = chunked_loss(*leaves, labels, 0.1)
    assert calls
    torch.testing.assert_close(
        *([loss, *torch.autograd.grad(loss, leaves)] for loss in (ours, plain)), atol=1e-4, rtol=1e-4
    )


def test_autocast_keeps_its_own_products(calls):
    layer = nn.Linear(64, 512)
    products.tune_products(layer)
    with torch.autocast("cpu", torch.bfloat16):
        assert layer(torch.randn(700, 64)).dtype == torch.bfloat16
    assert not calls


def test_spare_rows_change_no_state_or_gradient_of_a_packed_stack(calls):
    from transformers import M2M100Config, M2M100Model

    sizes = {"encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 512, "decoder_ffn_dim": 512}
    config = M2M100Config(
        vocab_size=50, d_model=128, dropout=0, attention_dropout=0, encoder_layerdrop=0, **sizes
    )
    plain = M2M100Model(config).get_encoder().train()
    tuned = copy.deepcopy(plain)
    tune(tuned)
    mask = torch.arange(30) < torch.tensor([30, 29, 25, 20, 19, 17, 9])[:, None]
    ids, upstream = torch.randint(3, 50, mask.shape).where(mask, 1), torch.randn(int(mask.sum()), 128)
    results = []
    for stack in (plain, tuned):
        states = stack(input_ids=ids, attention_mask=mask).last_hidden_state[mask]
        results.append([states, *torch.autograd.grad(states, list(stack.parameters()), upstream)])
    assert calls and products.spare_rows(len(upstream))
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-3)
