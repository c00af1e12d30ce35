from contextlib import nullcontext
from pathlib import Path

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from couple.devices.precision import Precision
from couple.distributed.replication import Replicated
from couple.models.dropout import set_dropout
from couple.runs.state import SavedState
from couple.train import loss_scale
from couple.train.device import lay_out_weights
from langbins.errors import InputError
from tests import systems, tiny
from tests.commands import events, sample, train
from tests.couple.train.small import assert_same, logged, spec, state, weights

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["bf16", "fp16"])
def test_mixed_precision_follows_fp32_with_fp32_weights(reference, run, name):
    train(run, spec(precision=name), "--stop-after", 3)
    for key in ("loss", "grad_norm"):
        assert logged(run, key) != logged(reference, key)[:3]
        assert logged(run, key) == pytest.approx(logged(reference, key)[:3], rel=0.03)
    assert {tensor.dtype for tensor in weights(run).values()} == {torch.float32}


def test_fp16_finds_its_loss_scale_and_a_resume_keeps_it(run, tmp_path, monkeypatch):
    usual = loss_scale.LossScale
    monkeypatch.setattr(loss_scale, "LossScale", lambda: usual(value=2.0**40))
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


def automatic(asked="auto", device="cpu", overflows=False):
    return Precision.for_training(asked, torch.device(device), overflows).products


def test_the_launchers_precision_is_followed_or_refused(monkeypatch):
    assert automatic() == "fp32"
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "bf16")
    assert automatic() == "bf16"
    with pytest.raises(InputError, match="Leave --mixed_precision out"):
        automatic("fp32")


def test_auto_is_bf16_on_a_processor_that_has_it(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX512_CORE")
    assert automatic() == "fp32"
    monkeypatch.delenv("ONEDNN_MAX_CPU_ISA")
    assert automatic() == "bf16"
    assert Precision.for_translation(torch.device("cpu"), False).products == "fp32"


@pytest.mark.parametrize(
    ("capability", "family", "expected"),
    [((8, 0), "t5", "bf16"), ((7, 5), "nllb", "fp16"), ((7, 5), "t5", "fp32"), ((6, 1), "nllb", "fp32")],
)
def test_auto_is_the_fastest_that_a_gpu_and_its_models_allow(monkeypatch, capability, family, expected):
    overflows = systems.untrained(
        {"anchor": systems.pretrained(family, train="all")}, "en:de"
    ).overflows_in_fp16
    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: capability >= (8, 0))
    assert automatic(device="cuda", overflows=overflows) == expected
    assert Precision.for_translation(torch.device("cuda"), overflows).products == expected


@pytest.mark.parametrize("started", [False, True])
def test_a_run_keeps_the_precision_that_auto_gave_it(run, monkeypatch, started):
    name = "bf16" if started else "fp32"
    for has_bf16, stop in [(started, 1), (not started, 2)]:
        monkeypatch.setattr("couple.devices.precision.cpu_has_bf16", lambda found=has_bf16: found)
        assert (
            f"Training on the CPU in {name}." in train(run, spec(precision="auto"), "--stop-after", stop).err
        )
    assert not events(run, "change")


def test_a_checkpoint_that_names_no_type_for_its_frozen_weights_had_them_in_fp32():
    before = SavedState.read(Path(__file__).parents[2] / "stored/version-1/run/checkpoints/step-0000150")
    before.environment["precision"] = "bf16"
    kept = loss_scale.resumed_precision(
        Precision("bf16", "bf16"), "bf16", "bf16", before, torch.device("cpu")
    )
    assert kept == Precision("bf16", "fp32")


class Casts(TorchDispatchMode):
    """The addresses of the tensors that are converted to another type."""

    def __init__(self):
        super().__init__()
        self.addresses = set()

    def __torch_dispatch__(self, function, _types, arguments=(), options=None):
        if function is torch.ops.aten._to_copy.default:
            self.addresses.add(arguments[0].data_ptr())
        return function(*arguments, **options or {})


@pytest.mark.parametrize("family", ["nllb", "t5", "marian", "bart", "llama", "gpt2"])
def test_frozen_matrices_are_held_in_half_once_and_no_pass_casts_them(family):
    if family in ("llama", "gpt2"):
        models, direction = {"anchor": systems.pretrained(family, train="lora")}, "en:de"
    else:
        anchor = systems.pretrained(family, reads=["en"], writes=["de"])
        models, direction = {"anchor": anchor, "cs": systems.derived("cs")}, "cs:de"
    prepared = systems.prepared(systems.spec_of(models, direction, precision="bf16"))
    system = prepared.system.train()
    set_dropout(system, 0)
    batch, count = systems.batch_of(system, direction), len(list(system.parameters()))
    with torch.no_grad():
        exact = system(batch, 0.1)[0]
    lay_out_weights(prepared, Replicated(prepared.group))
    with torch.autocast("cpu", torch.bfloat16), Casts() as casts:
        loss = system(batch, 0.1)[0]
        loss.backward()
    halved = [weight for weight in system.parameters() if weight.dtype == torch.bfloat16]
    assert len(list(system.parameters())) == count and not any(weight.requires_grad for weight in halved)
    assert any(weight is system.models["anchor"].head()[0] for weight in halved)
    matrices = [weight for weight in system.parameters() if weight.ndim == 2 and not weight.requires_grad]
    assert casts.addresses and casts.addresses.isdisjoint(weight.data_ptr() for weight in matrices)
    assert loss.item() == pytest.approx(exact.item(), rel=0.02)


def test_a_gpu_that_torch_cannot_use_is_warned_of(run, monkeypatch):
    monkeypatch.setattr("couple.train.device._has_nvidia_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert "has an NVIDIA GPU, but its torch" in train(run, spec(), "--stop-after", 1).err
    assert "NVIDIA" not in train(run, spec(), "--stop-after", 1, "--device", "cpu").err
