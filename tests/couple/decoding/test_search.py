import math

import pytest
import torch

from couple.decoding.beam_cache import BeamCache
from couple.decoding.search import Output, Search, beam_search

END = 0


class Table:
    """A stepper whose next token depends on the last one alone."""

    def __init__(self, logits):
        self.logits, self.batch_sizes = logits, []

    def advance(self, tokens):
        self.batch_sizes.append(len(tokens))
        return self.logits[tokens[:, -1]]

    def keep(self, beams):
        pass


def search(table, starts, caps, beams):
    return beam_search(table, torch.tensor(starts)[:, None], caps, Search(beams, END, pad=END))


def countdown(size):
    """After each token, the one below it is all but certain."""
    return Table(20 * torch.eye(size).roll(1, 0))


@pytest.mark.parametrize("size", [100, 640, 1001])
@pytest.mark.parametrize("beams", [1, 4])
def test_the_best_token_is_found_anywhere_in_the_vocabulary(size, beams):
    starts = list(range(2, size))
    outputs = search(countdown(size), starts, [1] * len(starts), beams)
    assert outputs == [Output([start - 1], cut=True) for start in starts]


def test_beams_follow_the_best_tokens_even_when_these_are_neighbours():
    logits = torch.randn(1001, 1001, generator=torch.Generator().manual_seed(0))
    logits[1, [130, 131, 132, 1000]] = torch.tensor([20.0, 19.9, 19.8, 19.7])
    for second in (131, 132, 1000):
        table = logits.clone()
        table[second, 7] = 30
        assert search(Table(table), [1], [2], beams=4) == [Output([second, 7], cut=True)]
        assert search(Table(table), [1], [2], beams=1)[0].ids[0] == 130


def test_an_output_that_ends_on_its_last_allowed_token_is_not_cut():
    assert search(countdown(10), [4, 4], [4, 3], 1) == [Output([3, 2, 1], False), Output([3, 2, 1], True)]


def test_a_finished_row_leaves_the_batch():
    table = countdown(10)
    search(table, [1, 4, 2], [9, 9, 9], beams=1)
    assert table.batch_sizes == [3, 2, 1, 1]


def test_more_beams_than_tokens():
    assert search(countdown(4), [3], [6], beams=10) == [Output([2, 1], cut=False)]


def test_the_hypotheses_are_the_best_of_all_sequences_with_their_mean_log_probability():
    logits = torch.randn(4, 4, generator=torch.Generator().manual_seed(1))
    table = logits.log_softmax(1)
    means = {(): table[1, END]} | {
        (a, b): (table[1, a] + table[a, b]) / 2 for a in range(1, 4) for b in range(4)
    }
    [best] = search(Table(logits), [1], [2], beams=13)
    found = [best, *best.others]
    assert [each.score for each in found] == pytest.approx(sorted(map(float, means.values()), reverse=True))
    assert all(each.score == pytest.approx(means[(*each.ids, END)[:2] if each.ids else ()]) for each in found)


@pytest.mark.parametrize("beams", [1, 3])
def test_another_end_token_ends_a_hypothesis_too(beams):
    found = beam_search(countdown(10), torch.tensor([[8]]), [9], Search(beams, END, END, other_ends=(5,)))
    assert found == [Output([7, 6], cut=False)]


def test_a_banned_token_takes_no_share_of_the_probability():
    logits = torch.tensor([0.3, 0.1, 0.6]).log().repeat(3, 1)
    [output] = beam_search(Table(logits), torch.tensor([[1]]), [5], Search(1, END, END, banned=(2,)))
    assert (output.ids, math.exp(output.score)) == ([], pytest.approx(0.75))


def test_the_host_reads_only_each_tokens_best_candidates_from_the_device():
    reads = []

    class OnDevice(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            result = super().__torch_function__(function, types, args, kwargs)
            if function.__name__ in ("cpu", "nonzero", "item", "tolist", "__bool__", "__int__"):
                reads.append(function.__name__)
            return result.as_subclass(torch.Tensor) if function.__name__ == "cpu" else result

    table = countdown(10)
    table.logits = table.logits.as_subclass(OnDevice)
    assert [output.ids for output in search(table, [4, 2], [9, 9], beams=2)] == [[3, 2, 1], [1]]
    assert reads == ["cpu", "cpu"] * len(table.batch_sizes)


def test_reordering_a_cache_reads_nothing_from_its_device():
    """A tensor on the meta device has no values to read."""
    source, states = torch.empty(4, 3, 16, device="meta"), torch.empty(4, 16, device="meta")
    cache = BeamCache([source, source], source[:, :, 0], heads=2, scale=1.0)
    for position, beams in enumerate([[[0, 0], [3, 3]], [[3, 2]]]):
        cache.open(position)
        assert cache.attend_to_target(0, states, states, states).shape == (4, 16)
        cache.keep(torch.tensor(beams))
