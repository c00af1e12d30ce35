import peft
import pytest
import torch
from torch import nn

from couple.kernels import copies, tune
from couple.kernels.copies import Copies

# Of each of the two maps, in fp32.
BYTES = 4 * 24 * 40
STATES = torch.linspace(-2, 2, 3 * 11 * 24).view(3, 11, 24)


def network(adapters=("first",)):
    torch.manual_seed(0)
    net = nn.Sequential(nn.Linear(24, 40), nn.ReLU(), nn.Linear(40, 24, bias=False))
    for name in adapters:
        config = peft.LoraConfig(r=2, lora_alpha=6, target_modules=["0", "2"], init_lora_weights=False)
        peft.inject_adapter_in_model(config, net, name)
    for layer in net[::2] if adapters else ():
        layer.set_adapter(list(adapters))
    return net.requires_grad_(False)


def copied(net, keeper):
    """The maps whose results ignore a change of their weights."""
    with keeper.standing_in([net]):
        before = [layer(torch.ones(1, layer.in_features)) for layer in net[::2]]
        for layer in net[::2]:
            layer.weight.add_(1)
        after = [layer(torch.ones(1, layer.in_features)) for layer in net[::2]]
    return list(map(torch.equal, before, after))


@pytest.mark.filterwarnings("ignore:Already found a `peft_config`")
@pytest.mark.parametrize("adapters", [(), ("first",), ("first", "second")])
@pytest.mark.parametrize("half", [False, True])
@pytest.mark.parametrize("packs", {False, copies._IS_X86})
def test_the_copies_give_the_values_of_the_maps(adapters, half, packs, monkeypatch):
    monkeypatch.setattr(copies, "_IS_X86", packs)
    net = network(adapters)
    expected = net(STATES)
    with torch.autocast("cpu", enabled=half), Copies(10**6).standing_in([net]):
        for rows in (3, 1):
            actual = net(STATES[:rows])
            assert actual.dtype == (torch.bfloat16 if half else torch.float32)
            limit = expected.abs().max() * (0.02 if half else 1e-5)
            torch.testing.assert_close(actual.float(), expected[:rows], rtol=0, atol=limit)


@pytest.mark.parametrize(
    ("room", "expected"), [(2 * BYTES, [True, True]), (2 * BYTES - 1, [True, False]), (0, [False, False])]
)
def test_the_first_maps_that_fit_the_room_are_copied(room, expected):
    assert copied(network(), Copies(room)) == expected


def test_copies_are_kept_until_they_are_cleared_or_others_need_the_room():
    def is_current(net):
        with keeper.standing_in([net]):
            actual = net(STATES)
        return torch.allclose(actual, net(STATES), rtol=1e-3, atol=1e-3)

    keeper, net = Copies(3 * BYTES), network()
    copied(net, keeper)
    assert not is_current(net)
    keeper.clear()
    assert is_current(net)
    copied(net, keeper)
    assert is_current(network()) and is_current(net)


def test_the_maps_train_again_afterwards_even_after_an_error():
    tune(net := network())
    forwards = [layer.forward for layer in net]
    with pytest.raises(KeyboardInterrupt), Copies(10**6).standing_in([net]):
        raise KeyboardInterrupt
    assert [layer.forward for layer in net] == forwards
    assert net.requires_grad_()(STATES).requires_grad


def test_stock_layers_run_on_their_own_weights(monkeypatch):
    monkeypatch.setenv("COUPLE_STOCK_LAYERS", "1")
    assert copied(network(), Copies(10**6)) == [False, False]
