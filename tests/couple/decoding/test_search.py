import pytest
import torch

from couple.decoding.search import Output, Search, beam_search

END = 0


class Table:
    """A writer whose next token depends on the last one alone."""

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
