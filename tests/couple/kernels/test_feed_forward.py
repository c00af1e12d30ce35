import copy

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from couple.kernels import feed_forward
from couple.kernels.recompute import recompute
from tests.commands import train
from tests.couple.kernels.test_layers import assert_same, build, outcome, states, tuned, with_lora
from tests.couple.train import small

pytestmark = pytest.mark.slow

ADAPTED = pytest.mark.parametrize("adapted", [with_lora, copy.copy], ids=["lora", "plain"])
FAMILIES = pytest.mark.parametrize("family", ["M2M100", "T5"])


@pytest.fixture(autouse=True)
def always_sparse(monkeypatch):
    monkeypatch.setattr(feed_forward, "FEWEST_TOKENS", 1)
    monkeypatch.setattr(feed_forward, "MOST_ACTIVE", 1)


def biased(net, inner_mean=0.0):
    for name, parameter in net.named_parameters():
        if name.endswith("bias"):
            parameter.data.normal_(inner_mean * ("fc1" in name), 0.3)
    return net


@FAMILIES
@ADAPTED
def test_the_states_and_gradients_are_stock(family, adapted):
    stock = adapted(biased(build(family)))
    assert_same(outcome(tuned(copy.deepcopy(stock))), outcome(stock))


@FAMILIES
@ADAPTED
def test_it_drops_the_units_that_the_dense_block_drops(family, adapted, monkeypatch):
    net = tuned(adapted(build(family, 0.3)))
    sparse = outcome(net)
    monkeypatch.setattr(feed_forward, "MOST_ACTIVE", 0)
    assert_same(sparse, outcome(net))


@FAMILIES
@ADAPTED
def test_in_bf16_it_is_near_the_dense_block(family, adapted, monkeypatch):
    net, forward = tuned(adapted(biased(build(family, 0.3)))), torch.autocast("cpu", torch.bfloat16)(states)
    sparse = outcome(net, forward=forward)
    monkeypatch.setattr(feed_forward, "MOST_ACTIVE", 0)
    dense = outcome(net, forward=forward)
    assert sparse.keys() == dense.keys()
    # A key's bias has no gradient but its rounding errors.
    names = [name for name in dense if "k_proj.bias" not in name]
    errors = [(sparse[name] - dense[name]).norm() / dense[name].norm() for name in names]
    assert 0 < max(errors) < 0.05


def test_it_is_the_same_with_gradient_checkpointing():
    net = tuned(with_lora(build("T5", 0.3)))
    expected = outcome(net)
    for layer in (*net.encoder.block, *net.decoder.block):
        recompute(layer)
    assert_same(outcome(net), expected)


def test_no_unit_need_be_active():
    stock = biased(build("M2M100"), -100)
    assert_same(outcome(tuned(copy.deepcopy(stock))), outcome(stock))


def test_a_unit_that_is_not_a_number_reaches_the_states():
    net = tuned(build("M2M100"))
    net.get_decoder().layers[-1].fc1.bias.data[0] = torch.nan
    assert states(net)[0, 0].isnan().all()


def test_only_a_block_with_few_active_units_saves_matmuls(monkeypatch):
    def flops(net):
        with FlopCounterMode(display=False) as counter:
            outcome(tuned(net))
        return counter.get_total_flops()

    monkeypatch.setattr(feed_forward, "MOST_ACTIVE", 0.1)
    wide = {"encoder_ffn_dim": 200, "decoder_ffn_dim": 200}
    dense = flops(build("M2M100", activation_function="gelu", **wide))
    assert flops(build("M2M100", **wide)) == dense
    assert flops(biased(build("M2M100", **wide), -3)) < dense / 2


def test_a_run_resumes_exactly_and_follows_the_dense_curve(tmp_path, monkeypatch):
    whole, stopped, dense, spec = (
        tmp_path / "whole",
        tmp_path / "stopped",
        tmp_path / "dense",
        small.spec(steps=3),
    )
    train(whole, spec)
    train(stopped, spec, "--stop-after", 1)
    train(stopped, spec)
    small.assert_same(stopped, whole)
    monkeypatch.setattr(feed_forward, "MOST_ACTIVE", 0)
    train(dense, spec)
    small.assert_close(dense, whole)
    assert small.changed(small.weights(dense), small.weights(whole))
