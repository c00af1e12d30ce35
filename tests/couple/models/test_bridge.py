import pytest
import torch

from couple.models.bridge import Bridge, Statistics

MASK = torch.tensor([[True] * 5, [True] * 3 + [False] * 2])


@pytest.fixture
def states():
    return torch.randn(2, 5, 8, generator=torch.Generator().manual_seed(0)) * 3 + 2


def moved(bridge):
    generator = torch.Generator().manual_seed(1)
    for parameter in bridge.parameters():
        parameter.data += 0.1 * torch.randn(parameter.shape, generator=generator)
    return bridge.eval()


@pytest.mark.parametrize("layers", [0, 2])
def test_a_fresh_bridge_gives_the_receivers_mean_and_scale(states, layers):
    receiver = Statistics(torch.arange(8.0), torch.linspace(0.1, 0.2, 8))
    bridge = Bridge(8, 8, layers).eval()
    bridge.calibrate(Statistics.of(states[MASK]), receiver)
    found = bridge(states, MASK)[MASK]
    torch.testing.assert_close(found.mean(0), receiver.mean)
    torch.testing.assert_close(found.std(0, correction=0), receiver.scale)


def test_without_layers_the_whole_is_one_affine_map(states):
    bridge = moved(Bridge(8, 6, 0))
    bridge.calibrate(Statistics.of(states[MASK]), Statistics(torch.arange(6.0), torch.full([6], 0.14)))
    torch.testing.assert_close(torch.nn.functional.linear(states, *bridge.affine()), bridge(states, MASK))


def test_layers_ignore_padding(states):
    bridge = moved(Bridge(8, 6, 2))
    torch.testing.assert_close(bridge(states, MASK)[1, :3], bridge(states[1:, :3], MASK[1:, :3])[0])
