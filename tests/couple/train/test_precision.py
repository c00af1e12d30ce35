import pytest
import torch

from couple.train import precision
from langbins.errors import InputError
from tests import tiny
from tests.commands import events, sample, train
from tests.couple.train.small import assert_same, logged, spec, state, weights


@pytest.mark.parametrize("name", ["bf16", "fp16"])
def test_mixed_precision_follows_fp32_with_fp32_weights(reference, run, name):
    train(run, spec(precision=name), "--stop-after", 3)
    for key in ("loss", "grad_norm"):
        assert logged(run, key) != logged(reference, key)[:3]
        assert logged(run, key) == pytest.approx(logged(reference, key)[:3], rel=0.03)
    assert {tensor.dtype for tensor in weights(run).values()} == {torch.float32}


def test_fp16_finds_its_loss_scale_and_a_resume_keeps_it(run, tmp_path, monkeypatch):
    usual = precision.LossScale
    monkeypatch.setattr(precision, "LossScale", lambda: usual(value=2.0**40))
    overflowing = spec(precision="fp16", steps=6, tokens_per_step=64)
    train(tmp_path / "whole", overflowing)
    # More overflows in a row than would stop a run whose rows were at fault.
    assert [event["reason"] for event in events(tmp_path / "whole", "skipped")] == [
        "fp16 overflow: the loss scale was halved"
    ] * 6
    train(run, overflowing, "--stop-after", 2)
    train(run, overflowing)
    assert state(run)["loss_scale"]["value"] == 2.0**34
    assert_same(run, tmp_path / "whole")


def test_t5_in_fp16_is_warned_of_before_step_1(run):
    t5 = spec(precision="fp16", steps=1)
    t5["models"] = {"anchor": {"from": str(tiny.folder("t5"))}}
    t5["data"] = {"train": [sample("train", "en", "de", limit=2)], "directions": ["en:de"]}
    said = train(run, t5).err
    assert said.index("often overflow in fp16") < said.index("step 1/1")


def test_the_launchers_precision_is_followed_or_refused(monkeypatch):
    cpu = torch.device("cpu")
    assert precision.resolve("auto", cpu) == "fp32"
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "bf16")
    assert precision.resolve("auto", cpu) == "bf16"
    with pytest.raises(InputError, match="Leave --mixed_precision out"):
        precision.resolve("fp32", cpu)
