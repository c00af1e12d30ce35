import numpy as np

from langbins.seeded import GOLDEN_GAMMA, permutation, scramble


def test_scramble_is_splitmix64():
    states = np.arange(1, 4, dtype=np.uint64) * GOLDEN_GAMMA
    assert scramble(states).tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]


def test_permutations_put_anything_anywhere_equally_often():
    counts = sum(np.eye(4)[permutation(4, "test", seed)] for seed in range(2000))
    assert np.abs(counts / 2000 - 0.25).max() < 0.04
