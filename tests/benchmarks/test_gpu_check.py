import subprocess
import time

import pytest

from benchmarks import gpu_check
from benchmarks.figures import Figure
from benchmarks.real_size.measure import Trial

pytestmark = pytest.mark.slow

OUTCOMES = """
import pytest

def test_holds(): pass
def test_breaks(): assert False
def test_needs_more(): pytest.skip("one GPU")
"""


def test_each_guarantee_gets_a_row_with_its_outcome(tmp_path, monkeypatch):
    (path := tmp_path / "test_outcomes.py").write_text(OUTCOMES)
    monkeypatch.setattr(gpu_check, "_TESTS", [str(path)])
    rows = [(row.name, row.met) for row in gpu_check.guarantees("cpu", tmp_path, None)]
    assert rows == [("holds", True), ("breaks", False), ("needs more", None)]


def test_a_part_that_runs_out_of_time_keeps_its_rows_so_far():
    def part():
        yield Figure("first", "1")
        raise subprocess.TimeoutExpired("a job", 1)

    assert [(row.name, row.value) for row in gpu_check.collected("speed", part)] == [
        ("first", "1"),
        ("speed", "out of time"),
    ]


def test_the_stand_in_is_loaded_once(tmp_path):
    trial = Trial(tmp_path, "small", "cpu", "fp32", 2, 64, whole=False, deadline=time.monotonic() + 900)
    rows = {row.name: row.value for row in gpu_check.memory(trial)}
    assert rows["small stand-in: loads of the weights"] == "1"
