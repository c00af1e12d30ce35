"""What training promises, whatever the word budget, the process count and the interruptions."""

import json
import shutil
import signal
import sys
from collections import Counter
from functools import partial

import pytest
import torch
from safetensors.torch import load_file

from benchmarks import traffic
from tests import tiny
from tests.commands import TINY, events, sample, train
from tests.couple.train import faults, small
from tests.couple.train.plain import plain_first_step
from tests.couple.train.small import assert_close, assert_same, logged, moments, spec, train_forked, weights

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_outputs")]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """One spec by its process count, with the passes of each noted in RUN.rows."""
    found = {count: tmp_path_factory.mktemp("processes") / "run" for count in (1, 2, 3)}
    for count, run in found.items():
        noting = partial(faults.noting_rows, run.with_suffix(".rows"))
        train_forked(run, spec(valid=True), count, "--cache", run.with_name("cache"), prelude=noting)
    return found


def passes(run):
    return [json.loads(line) for line in run.with_suffix(".rows").read_text().splitlines()]


def rows_by_step(run):
    steps = {}
    for each in passes(run):
        steps.setdefault(each["step"], Counter()).update((each["route"], row) for row in each["rows"])
    return steps


@pytest.mark.quick
def test_one_loss(tmp_path):
    rows = [{"en": " ".join(["dog"] * words), "de": " ".join(["a"] * words)} for words in (1, 3, 7, 12, 29)]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    uneven = {
        "models": {"anchor": {"from": str(tiny.folder("nllb")), "dropout": 0}},
        "data": {"train": [str(tmp_path / "rows.jsonl")], "directions": ["en:de"]},
        "training": {"steps": 1, "clip_norm": None, "tokens_per_step": 1000, "precision": "fp32"},
    }
    loss, gradients = plain_first_step(uneven)

    # The five rows as one sub-batch, and each alone; then five sub-batches on 2 processes, and one on 3.
    for budget, count in ((1000, 1), (1, 1), (1, 2), (1000, 3)):
        run, setting = tmp_path / f"{budget}-{count}", f"training.tokens_per_sub_batch={budget}"
        said = train_forked(run, uneven, count, "--set", setting)
        assert ("outnumber a step's sub-batches (1)" in said) == (count == 3)
        assert ("Lower training.tokens_per_sub_batch" in said) == (count == 3)
        assert logged(run) == pytest.approx([loss], rel=1e-5)
        saved = moments(run)
        for name, gradient in gradients.items():
            # After one step, Adam's first moment is a tenth of the gradient.
            torch.testing.assert_close(10 * saved[f"{name}.exp_avg"], gradient, rtol=1e-3, atol=1e-5)


@pytest.mark.quick
def test_one_plan(runs, tmp_path):
    other = tmp_path / "run"
    noting = partial(faults.noting_rows, other.with_suffix(".rows"))
    train_forked(other, spec(tokens_per_sub_batch=40), 1, prelude=noting)
    assert len(passes(other)) > len(passes(runs[1]))
    steps = rows_by_step(runs[1])
    assert [rows_by_step(run) for run in (other, runs[2], runs[3])] == [steps] * 3
    assert {each["rank"] for each in passes(runs[3])} == {0, 1, 2}

    assert logged(runs[1], "epoch") == [1] * 4 + [2] * 4
    for first in (1, 5):
        epoch = sum((steps[step] for step in range(first, first + 4)), Counter())
        assert (len(epoch), set(epoch.values())) == (3 * 24, {1})
    assert [steps[step] for step in range(1, 5)] != [steps[step] for step in range(5, 9)]


@pytest.mark.quick
def test_seeded_by_position(runs, tmp_path):
    for count in (2, 3):
        assert logged(runs[count], "processes") == [count] * 8
        assert_close(runs[count], runs[1])
        system = small.folder(runs[count]) / "system.json"
        assert system.read_bytes() == (small.folder(runs[1]) / "system.json").read_bytes()
        for split, alone in zip(*(events(runs[each], "validation") for each in (count, 1)), strict=True):
            result = alone["directions"]["en:cs"]
            assert split["directions"]["en:cs"] == result | {"loss": pytest.approx(result["loss"], rel=1e-4)}

    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        train(tmp_path / "threads", spec(), "--cache", tmp_path / "cache", "--stop-after", 1)
    finally:
        torch.set_num_threads(threads)
    assert logged(tmp_path / "threads") == pytest.approx(logged(runs[1])[:1], rel=1e-5)

    # Dropout really is on in all of these.
    train(tmp_path / "still", spec(dropout=0), "--stop-after", 1)
    assert logged(tmp_path / "still")[0] != pytest.approx(logged(runs[1])[0], rel=1e-4)


@pytest.mark.quick
def test_idle_means_untouched(tmp_path):
    anchor = shutil.copytree(tiny.folder("nllb"), tmp_path / "anchor")
    config = json.loads((anchor / "config.json").read_bytes())
    (anchor / "config.json").write_text(
        json.dumps(config | {"encoder_layerdrop": 0.5, "decoder_layerdrop": 0.5})
    )
    # Each step has two of the three routes, and each of two processes runs one of them.
    three = spec(steps=6, weight_decay=0.5, tokens_per_sub_batch=4096, save_steps=1, keep_checkpoints=6)
    three["models"] = {"anchor": {"from": str(anchor), "languages": ["en"]}}
    three["models"] |= {code: {"new": TINY, "languages": [code]} for code in ("de", "fr", "cs")}
    three["data"] = {"train": [sample("train", "en", "de", "fr", "cs", limit=12)], "directions": ["*:en"]}
    alone, shared = tmp_path / "alone", tmp_path / "shared"
    train_forked(alone, three, 1)
    train_forked(shared, three, 2)
    assert_close(shared, alone)

    rested = set()
    for step, routes in enumerate(logged(shared, "routes")[1:], 2):
        active = {model for route in routes for model in route.split(":")}
        for saved in (weights, moments):
            changed = small.changed(saved(shared, step - 1), saved(shared, step))
            assert {name.partition(".")[0] for name in changed} == active
            # No route has the anchor's encoder, or another model's decoder.
            assert all(
                (".encoder." if name.startswith("anchor.") else ".decoder.") not in name for name in changed
            )
        rested |= {name.partition(".")[0] for name in moments(shared, step - 1)} - active
    assert rested


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's counters")
def test_idle_means_untouched_on_the_network(tmp_path):
    few, many = (traffic.measure(tmp_path / str(models), models, width=32, layers=1) for models in (2, 8))
    assert many.bytes_per_step == pytest.approx(few.bytes_per_step, rel=0.1)
    assert few.trainable_bytes / 3 < few.bytes_per_step < few.trainable_bytes < many.trainable_bytes / 3


@pytest.mark.quick
def test_exact_resume(runs, tmp_path):
    run = tmp_path / "run"
    # In mid-epoch, at an epoch's last step and at its first. The kill then costs step 6.
    for step in (2, 4, 5):
        train_forked(run, spec(valid=True), 1, "--stop-after", step)
    kill = partial(faults.signal_at, 7, 0, signal.SIGKILL)
    train_forked(run, spec(valid=True), 1, prelude=kill, status=-signal.SIGKILL)
    assert (logged(run, "step")[-1], small.checkpoints(run)[-1]) == (6, 5)
    train_forked(run, spec(valid=True), 1)
    assert_same(run, runs[1])
    assert small.state(run)["progress"] == small.state(runs[1])["progress"]
    assert not events(run, "change")


def test_exact_resume_after_a_signal_to_one_of_two_processes(runs, tmp_path):
    run, stop = tmp_path / "run", partial(faults.signal_at, 3, 1, signal.SIGTERM)
    said = train_forked(run, spec(valid=True), 2, prelude=stop, status=128 + signal.SIGTERM)
    assert said.count("Stopped by SIGTERM after step 3") == 1
    assert small.checkpoints(run) == [3]
    train_forked(run, spec(valid=True), 2)
    assert_same(run, runs[2])


def test_exact_resume_keeps_the_rows_on_another_process_count(runs, tmp_path):
    run = shutil.copytree(runs[3], tmp_path / "run")
    shutil.rmtree(small.folder(run, 8))
    train_forked(run, spec(valid=True), 2)
    assert [event["changed"] for event in events(run, "change")] == [{"processes": [3, 2]}]
    assert_close(run, runs[1])


@pytest.mark.quick
def test_no_pickle(tmp_path):
    run, options = tmp_path / "run", ("--cache", tmp_path / "cache")
    averaged = spec(valid=True, steps=2, save_steps=1, average=2)
    train_forked(run, averaged, 2, *options, "--stop-after", 1, prelude=faults.without_pickle)
    train_forked(run, averaged, 2, *options, prelude=faults.without_pickle)

    for path in (*run.glob("checkpoints/*/*"), *run.glob("averaged/*")):
        assert load_file(path) if path.suffix == ".safetensors" else json.loads(path.read_bytes())
    for path in (path for path in tmp_path.rglob("*") if path.is_file()):
        assert path.suffix not in (".pkl", ".pt", ".pth", ".npz"), path
        data = path.read_bytes()
        # A pickle ends with a full stop, and torch.save wraps one in a zip archive.
        assert not (data.startswith(b"\x80") and data.endswith(b".")) and not data.startswith(b"PK\3\4"), path
