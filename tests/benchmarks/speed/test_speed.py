import json
import subprocess
import sys

import pytest
import torch
import transformers
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.speed import jobs, machine, peer_seq2seq, report
from benchmarks.speed.cases import CASES, Work
from benchmarks.speed.inputs import Inputs, model_config
from couple.spec.loading import load_spec

TINY = Work(vocabulary=50, width=8, layers=2, heads=2, ffn=24)


def test_the_flop_count_is_that_of_the_linear_layers():
    net = transformers.M2M100ForConditionalGeneration(transformers.M2M100Config(**model_config(TINY, 50)))
    with FlopCounterMode(display=False) as counter:
        net(input_ids=torch.full((1, 6), 5), labels=torch.full((1, 4), 5)).loss.backward()
    counts = counter.get_flop_counts()["Global"]
    assert counts[torch.ops.aten.mm] + counts[torch.ops.aten.addmm] == 4 * TINY.flops_per_token(50, 6 / 4)


def test_the_rate_leaves_out_the_warm_up(tmp_path):
    lines = [{"event": "step", "step": step, "tokens": 100, "seconds": step} for step in (2, 4, 6)]
    (tmp_path / "metrics").write_text("\n".join(map(json.dumps, [{"event": "start"}, *lines])))
    assert jobs.timed_rate(tmp_path / "metrics", warmup_steps=2) == 20


def test_a_ratio_is_the_median_of_the_rounds_against_the_fastest_rival():
    case = CASES["base"]
    rates = [(300, 100, 200), (120, 110, 100), (500, 100, 400)]
    rounds = [
        {job: jobs.Result(rate, 1, 1) for job, rate in zip((case.job, *case.rivals), each, strict=True)}
        for each in rates
    ]
    assert "1.25 times eole (1.50, 1.20, 1.25); target 1.3: missed" in report.case_line("base", case, rounds)
    assert "not measured" in report.case_line("base", case, [{case.job: rounds[0][case.job]}])


@pytest.mark.parametrize(("case", "models"), [("base", 1), ("four-way", 4), ("idle-models", 16)])
def test_couple_accepts_the_specs(case, models, tmp_path):
    assert len(load_spec(jobs.couple_spec(CASES[case].job, Inputs(tmp_path, tmp_path))).models) == models


def test_seq2seq_is_timed_on_batches_of_all_lengths():
    pairs = [[[5] * length, [5] * length] for length in range(1, 41) for _ in range(50)]
    batches = peer_seq2seq.typical_batches(pairs, size=10, count=8)
    assert sum(len(target) for batch in batches for _, target in batch) / 80 == pytest.approx(20.5, abs=1)


@pytest.mark.slow
def test_a_process_is_watched_for_memory_and_failure(tmp_path):
    hold = "import time; held = b'x' * 200_000_000; time.sleep(1)"
    assert 2e8 < machine.run_watched([sys.executable, "-c", hold], tmp_path / "log", "cpu") < 3e8
    with pytest.raises(subprocess.CalledProcessError):
        machine.run_watched([sys.executable, "-c", "exit('broken')"], tmp_path / "log", "cpu")
    assert "broken" in (tmp_path / "log").read_text()
