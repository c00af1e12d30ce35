import pytest
import torch

from couple.kernels.dropout import dropout


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_neighbours_drop_at_the_rate_and_alone(rate):
    torch.manual_seed(0)
    result = dropout(torch.ones(100_000, 4), rate)
    dropped = (result == 0).float()
    torch.testing.assert_close(dropped.mean(0), torch.full((4,), rate), rtol=0, atol=0.006)
    torch.testing.assert_close(dropped.T.corrcoef(), torch.eye(4), rtol=0, atol=0.015)
    torch.testing.assert_close(result.unique(), torch.tensor([0, 1 / (1 - rate)]), rtol=1e-4, atol=0)


def test_each_element_drops_at_the_rate_and_alone_from_call_to_call():
    torch.manual_seed(0)
    dropped = torch.stack([dropout(torch.ones(4), 0.3) == 0 for _ in range(10_000)]).float()
    torch.testing.assert_close(dropped.mean(0), torch.full((4,), 0.3), rtol=0, atol=0.02)
    pairs = torch.cat([dropped[1:], dropped[:-1]], 1)
    torch.testing.assert_close(pairs.T.corrcoef(), torch.eye(8), rtol=0, atol=0.04)


def test_a_mask_is_the_same_after_a_larger_one():
    """A resumed process has not made the masks of the earlier steps."""

    def mask(size):
        torch.manual_seed(0)
        return dropout(torch.ones(size), 0.37)

    first = mask(1000)
    mask(3_000_000)
    assert torch.equal(mask(1000), first)


def test_the_gradient_uses_the_same_mask():
    values = torch.ones(7, 3).T.requires_grad_()
    result = dropout(values, 0.5)
    result.sum().backward()
    assert torch.equal(values.grad, result)


def test_the_ends_of_the_range():
    assert dropout(torch.ones(99), 0).eq(1).all()
    assert dropout(torch.ones(99), 1).eq(0).all()


def test_masks_follow_the_seed_and_ignore_the_thread_count():
    def mask(seed, threads):
        torch.set_num_threads(threads)
        torch.manual_seed(seed)
        return dropout(torch.ones(300_001), 0.1)

    threads = torch.get_num_threads()
    try:
        assert torch.equal(mask(1, 1), mask(1, 3))
        assert not torch.equal(mask(1, 1), mask(2, 1))
    finally:
        torch.set_num_threads(threads)
