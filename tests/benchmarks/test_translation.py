import json

import pytest

from benchmarks import translation
from benchmarks.stock import Timed
from tests.commands import SAMPLES

pytestmark = pytest.mark.slow


def test_couple_and_generate_write_the_same_lines(sample_run, capsys):
    translation.main(["--run", str(sample_run), "--data", str(SAMPLES), "--lines", "40", "--rounds", "1"])
    stock, own, fp32, int8 = map(json.loads, capsys.readouterr().out.splitlines())
    assert own["identical"] == 1
    assert own["bleu"] == stock["bleu"] > 50
    assert min(fp32["identical"], int8["identical"]) > 0.8


def test_the_speedup_is_the_median_of_the_rounds_ratios():
    own, baseline = Timed([1, 4, 2], ["a", "b"]), Timed([3, 4, 10], ["a", "c"])
    assert (own.speedup(baseline), own.identical(baseline)) == (3, 0.5)
