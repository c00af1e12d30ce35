import math
from collections import Counter

import numpy as np
import pytest

from couple.alignment.words import align


def sentences(count=200, words=30):
    random = np.random.default_rng(0)
    return [random.integers(words, size=random.integers(1, 9)) for _ in range(count)]


def by_loops(firsts, seconds):
    counts = {(a, b): 1.0 for one, other in zip(firsts, seconds, strict=True) for a in one for b in other}
    for _ in range(5):
        of_first, of_second, found = Counter(), Counter(), Counter()
        for (a, b), count in counts.items():
            of_first[a] += count
            of_second[b] += count
        for one, other in zip(firsts, seconds, strict=True):

            def score(i, j, one=one, other=other, counts=counts):
                distance = abs((i + 0.5) / len(one) - (j + 0.5) / len(other))
                return math.exp(-2 * distance) * counts[one[i], other[j]]

            for i, a in enumerate(one):
                for j, b in enumerate(other):
                    row = sum(score(i, k) / of_second[other[k]] for k in range(len(other)))
                    column = sum(score(k, j) / of_first[one[k]] for k in range(len(one)))
                    found[a, b] += score(i, j) / math.sqrt(of_second[b] * row * of_first[a] * column)
        counts = found
    return counts


def test_the_counts_are_those_of_plain_loops():
    firsts, seconds = sentences(40, 12)[:20], sentences(40, 12)[20:]
    links = align(firsts, seconds)
    found = dict(zip(zip(links.first, links.second, strict=True), links.counts, strict=True))
    assert found == pytest.approx(dict(by_loops(firsts, seconds)))


def test_a_cipher_is_solved_though_its_words_are_reversed_and_one_is_added():
    plain, key = sentences(), np.random.default_rng(1).permutation(30) + 100_000
    links = align(plain, [np.append(key[ids][::-1], 7) for ids in plain])
    best = [links.second[own][links.counts[own].argmax()] for own in np.equal.outer(range(30), links.first)]
    assert best == list(key)
