"""The guarantees on the route of an encoder-only reader, on one process and on two."""

import pytest
import torch

from couple.models.build.system import plain_system
from couple.spec.schema import ModelSpec
from tests import tiny
from tests.commands import TINY, sample
from tests.couple.train import faults, small
from tests.couple.train.small import assert_close, assert_same, train_forked, weights
from tests.systems import logits_of, opened, prepared

pytestmark = pytest.mark.slow


def spec(reader=(), **training):
    models = {
        "anchor": {"from": str(tiny.folder("t5")), "train": "none"},
        "reader": {"from": str(tiny.folder("xlmr")), "reads": ["cs"]} | dict(reader),
    }
    data = {"train": [sample("train", "en", "de", "fr", limit=12)], "directions": ["en:de", "en:fr"]}
    data["valid"] = [sample("valid", "en", "de", limit=1)]
    return small.spec(steps=4, **training) | {"models": models, "data": data}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    train_forked(run := tmp_path_factory.mktemp("reader") / "run", spec(), 1)
    return run


def test_stock_parity_and_frozen_means_frozen(run):
    alone = plain_system(ModelSpec.model_validate({"from": str(tiny.folder("t5"))}), ["en"], ["de"])
    assert torch.equal(logits_of(opened(run), "en:de"), logits_of(alone, "en:de"))
    assert all(name.startswith("reader.outward.") for name in weights(run))


def test_one_plan_exact_resume_and_no_pickle_on_two_processes(run, tmp_path):
    whole, resumed = tmp_path / "whole", tmp_path / "resumed"
    train_forked(whole, spec(), 2, prelude=faults.without_pickle)
    assert_close(whole, run)
    train_forked(resumed, spec(), 2, "--stop-after", 1, prelude=faults.without_pickle)
    train_forked(resumed, spec(), 2, prelude=faults.without_pickle)
    assert_same(resumed, whole)


def test_one_loss_for_any_word_budget_and_with_sharding(tmp_path):
    train_forked(tmp_path / "one", spec({"dropout": 0}, tokens_per_sub_batch=4096), 1)
    train_forked(tmp_path / "two", spec({"dropout": 0}, sharding=True), 2)
    assert_close(tmp_path / "two", tmp_path / "one")


def test_idle_means_untouched(tmp_path):
    two = spec(routes_per_step=1, weight_decay=0.5, save_steps=1, keep_checkpoints=4)
    two["models"]["other"] = {"new": TINY, "languages": ["sk"]}
    files = sample("train", "cs", "de")["files"]
    two["data"]["train"].append({"files": {"sk": files["cs"], "de": files["de"]}, "limit": 24})
    two["data"]["directions"] = ["en:de", "sk:de"]
    train_forked(run := tmp_path / "run", two, 2)
    encoders = [route.partition(":")[0] for [route] in small.logged(run, "routes")]
    assert set(encoders[1:]) == {"reader", "other"}
    for step, encoder in enumerate(encoders[1:], 2):
        changed = small.changed(weights(run, step - 1), weights(run, step))
        assert {name.partition(".")[0] for name in changed} == {encoder}


def test_seeded_by_position_the_start_ignores_the_thread_count():
    threads, starts = torch.get_num_threads(), []
    try:
        for count in (1, 3):
            torch.set_num_threads(count)
            starts.append(prepared(spec()).system.stored_tensors())
    finally:
        torch.set_num_threads(threads)
    assert not small.changed(*starts)


def test_nothing_silent_about_rows_beyond_the_readers_positions(tmp_path):
    (rows := tmp_path / "long.tsv").write_text(
        f"en\tde\n{'a dog ' * 40}\t{'ein Hund ' * 40}\n", encoding="utf-8"
    )
    long = spec()
    long["data"]["train"].append(str(rows))
    assert [drop.count for drop in prepared(long).drops if "positions" in drop.reason] == [1]
