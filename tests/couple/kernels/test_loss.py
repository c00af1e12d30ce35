import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.nn import functional as F
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode

from couple.kernels import chunked_loss
from couple.kernels import loss as loss_module

DEVICES = ["cpu"] + ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available()


def plain_loss(states, weight, bias, labels, smoothing):
    return F.cross_entropy(F.linear(states, weight, bias), labels, label_smoothing=smoothing, reduction="sum")


def problem(rows=301, vocab=30000, width=8, state_size=1.0, weight_size=0.3):
    """By default two chunks, the last one shorter."""
    torch.manual_seed(0)
    tensors = (
        torch.randn(rows, width) * state_size,
        torch.randn(vocab, width) * weight_size,
        torch.randn(vocab),
    )
    return tensors, torch.randint(vocab, (rows,))


def solve(loss, tensors, labels, smoothing=0.1, device="cpu", dtype=None, scale=0.25):
    tensors = [tensor.detach().to(device).requires_grad_() for tensor in tensors]
    with torch.autocast(device, dtype, enabled=dtype is not None):
        total = loss(*tensors, labels.to(device), smoothing)
    (total * scale).backward()
    return total.cpu(), [tensor.grad.cpu() for tensor in tensors]


def row_errors(actual, expected):
    return (actual - expected).norm(dim=-1) / expected.norm(dim=-1)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("smoothing", "state_size"), [(0.0, 1.0), (0.1, 1.0), (0.1, 200.0)])
@pytest.mark.parametrize("vocab", [500, 30000])
def test_loss_and_gradients_equal_cross_entropy(device, smoothing, state_size, vocab):
    tensors, labels = problem(vocab=vocab, state_size=state_size)
    total, gradients = solve(chunked_loss, tensors, labels, smoothing, device)
    expected, expected_gradients = solve(plain_loss, tensors, labels, smoothing)
    torch.testing.assert_close(total, expected, rtol=1e-5, atol=0)
    for actual, reference in zip(gradients, expected_gradients, strict=True):
        torch.testing.assert_close(actual, reference, rtol=0, atol=2e-4 * reference.abs().max().item())


def test_an_accelerators_way_equals_cross_entropy_on_a_cpu_too(monkeypatch):
    monkeypatch.setattr(loss_module, "_blocked_label_term", loss_module._label_term)
    tensors, labels = problem()
    torch.testing.assert_close(
        *(solve(loss, tensors, labels) for loss in (chunked_loss, plain_loss)), atol=1e-5, rtol=1e-5
    )


def test_a_bias_may_rule_out_a_whole_block_of_pieces():
    (states, weight, bias), labels = problem(rows=20)
    bias[20000:] = -torch.inf
    tensors, labels = (states, weight, bias), labels % 20000
    torch.testing.assert_close(
        *(solve(loss, tensors, labels, 0.0) for loss in (chunked_loss, plain_loss)), atol=1e-5, rtol=1e-5
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.bfloat16, 0.03), (torch.float16, 0.003)])
def test_autocast_keeps_the_gradient_of_rare_words(device, dtype, tolerance):
    (states, weight, bias), labels = problem(rows=24, vocab=2000)
    bias[1000:] -= 8  # probabilities near 1e-7, which plain fp16 rounds to one bit
    tensors, labels = (states, weight, bias), labels % 1000
    total, gradients = solve(chunked_loss, tensors, labels, 0.0, device, dtype, scale=65536.0)
    expected, expected_gradients = solve(plain_loss, tensors, labels, 0.0, scale=65536.0)
    assert total.dtype == torch.float32
    torch.testing.assert_close(total, expected, rtol=tolerance, atol=0)
    for actual, reference in zip(gradients, expected_gradients, strict=True):
        assert row_errors(actual, reference).median() < tolerance
    assert row_errors(gradients[1], expected_gradients[1])[1000:].median() < 3 * tolerance


@pytest.mark.parametrize(("state_size", "weight_size"), [(1000.0, 0.0003), (0.0003, 1000.0)])
def test_fp16_sums_do_not_overflow(state_size, weight_size):
    (states, weight, bias), labels = problem(300, 50, state_size=state_size, weight_size=weight_size)
    tensors, labels = (states.abs(), weight, bias), labels * 0  # every row pulls the same word the same way
    _, gradients = solve(chunked_loss, tensors, labels, dtype=torch.float16)
    for actual, reference in zip(gradients, solve(plain_loss, tensors, labels)[1], strict=True):
        assert row_errors(actual, reference).max() < 0.02


def test_a_bf16_head_takes_states_of_either_precision():
    (states, weight, _), labels = problem(rows=20, vocab=100)
    head = weight.bfloat16().requires_grad_()
    total = chunked_loss(states, head, None, labels, 0.1)
    total.backward()
    expected = plain_loss(states, weight.requires_grad_(), None, labels, 0.1)
    expected.backward()
    torch.testing.assert_close(total, expected, rtol=0.01, atol=0)
    torch.testing.assert_close(head.grad.float(), weight.grad, rtol=0.02, atol=0.02)


@pytest.mark.parametrize(
    ("grad", "head_learns", "products"), [(True, True, 3), (True, False, 2), (False, True, 1)]
)
def test_only_the_needed_products_are_made(grad, head_learns, products):
    (states, weight, _), labels = problem(rows=10, vocab=50)

    def in_place(_total, left, right, **_):
        return 2 * left[0] * left[1] * right[1]

    counter = FlopCounterMode(display=False, custom_mapping={torch.ops.aten.addmm_: in_place})
    with torch.set_grad_enabled(grad), counter:
        chunked_loss(states.requires_grad_(), weight.requires_grad_(head_learns), None, labels, 0.1)
    assert counter.get_total_flops() == products * 2 * 10 * 50 * 8


@pytest.mark.slow
def test_all_logits_never_exist_and_no_value_is_read_by_the_host():
    sizes = []

    class Sizes(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            sizes.append(result.numel() if isinstance(result, torch.Tensor) else 0)
            return result

    # A fake tensor has no values, so reading one raises.
    with FakeTensorMode():
        states, weight = (
            torch.empty(1024, 16, requires_grad=True),
            torch.empty(32_768, 16, requires_grad=True),
        )
        with Sizes():
            chunked_loss(states, weight, None, torch.empty(1024, dtype=torch.long), 0.1).backward()
    assert max(sizes) <= 1024 * 32_768 / 4


def test_no_rows_give_zero():
    tensors, labels = problem(rows=0, vocab=50)
    total, gradients = solve(chunked_loss, tensors, labels)
    assert total == 0
    assert not any(gradient.any() for gradient in gradients)
