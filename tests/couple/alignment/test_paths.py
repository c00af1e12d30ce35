import numpy as np
import pytest

from couple.alignment.band import Band
from couple.alignment.paths import chances

SHAPES = [(1, 1), (1, 2), (2, 1)]


@pytest.mark.parametrize("seed", range(5))
def test_the_chances_are_those_of_listing_every_alignment(seed):
    random = np.random.default_rng(seed)
    band = Band(np.array([0, 0, 1, 1, 3]), np.array([3, 4, 5, 6, 6]))
    nodes = {node: index for index, node in enumerate(zip(band.rows, band.columns, strict=True))}
    scores, gap = random.normal(size=(3, len(band))), 0.1

    def ways(i, j, in_gap):
        if (i, j) == (4, 5):
            yield 1.0, []
        elif (i, j) in nodes:
            for index, (down, right) in enumerate(SHAPES):
                for weight, pairs in ways(i + down, j + right, False):
                    yield weight * np.exp(scores[index, nodes[i, j]]), [(index, nodes[i, j]), *pairs]
            for down, right in ((1, 0), (0, 1)):
                for weight, pairs in ways(i + down, j + right, True):
                    yield weight * 0.35 * (1 if in_gap else gap), pairs

    total, expected = 0, np.zeros_like(scores)
    for weight, pairs in ways(0, 0, False):
        total += weight
        for pair in pairs:
            expected[pair] += weight
    assert np.allclose(list(chances(band, SHAPES, scores, np.log(gap))), expected / total)
