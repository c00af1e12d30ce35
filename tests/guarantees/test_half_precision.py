"""The guarantees in bf16 and fp16, on the device that COUPLE_TEST_DEVICE names."""

import os
import shutil
import warnings

import pytest
import torch
import transformers

import couple
from couple.models.build.system import plain_system
from couple.spec.schema import ModelSpec
from couple.train.accelerator import Accelerator
from tests import systems, tiny
from tests.couple.train.small import assert_same, changed, logged, moments, state, weights

pytestmark = pytest.mark.slow

DEVICE = os.environ.get("COUPLE_TEST_DEVICE", "cpu")
DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}
LINES = tiny.SENTENCES["en"][:3]


@pytest.fixture(scope="module", params=DTYPES)
def precision(request):
    if DEVICE == "cuda" and request.param == "bf16" and not torch.cuda.is_bf16_supported(False):
        pytest.skip("this GPU has no bf16")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COUPLE_TRANSLATION_PRECISION", request.param)
        yield request.param


def spec(precision, dropout=0.1, **training):
    """A derived model on a frozen NLLB, and a new one that no direction uses."""
    models = {
        "anchor": systems.pretrained("nllb", languages=["en", "de"], dropout=dropout),
        "livonian": systems.derived("liv", dropout=dropout),
        "idle": systems.new("cs"),
    }
    usual = {"steps": 3, "log_steps": 1, "save_steps": 1, "keep_checkpoints": 3, "tokens_per_sub_batch": 256}
    made = systems.spec_of(
        models, "en:liv liv:en", precision=precision, deterministic=True, **usual | training
    )
    made["data"]["train"] = [systems.corpus("en", "liv", "cs")]
    return made


@pytest.fixture(scope="module")
def run(precision, tmp_path_factory):
    return couple.fit(spec(precision), tmp_path_factory.mktemp(precision) / "run", device=DEVICE)


def test_stock_parity(precision):
    """With transformers under the same autocast. Only the embeddings are rounded here and not there."""
    system = plain_system(ModelSpec(**{"from": str(tiny.folder("nllb"))}), ["en"], ["de"])
    system.for_translation(torch.device(DEVICE))
    stock = transformers.AutoModelForSeq2SeqLM.from_pretrained(tiny.folder("nllb")).to(DEVICE)
    batch, model = systems.batch_of(system, "en:de").to(torch.device(DEVICE)), system.models["anchor"]
    assert model.head()[0].dtype == DTYPES[precision]
    with torch.no_grad(), torch.autocast(DEVICE, DTYPES[precision]):
        theirs = stock(batch.source, batch.mask, decoder_input_ids=batch.written).logits.flatten(0, 1)
        states = model.writer.states(batch, system.memory(batch.route, batch.source, batch.mask))
        ours = model.net.lm_head(states)
    assert states.dtype == torch.float32
    error = (ours - theirs[batch.places]).float().norm() / ours.float().norm()
    assert error < 4 * torch.finfo(DTYPES[precision]).eps


def test_frozen_means_frozen(run, precision):
    assert state(run)["frozen_weights"] == precision
    assert not [name for name in weights(run) if name.startswith("anchor.")]
    assert {tensor.dtype for tensor in weights(run).values()} == {torch.float32}
    ours, original = (couple.load(path, device=DEVICE) for path in (run, tiny.folder("nllb")))
    assert ours.translate(LINES, "en", "de", beams=1) == original.translate(LINES, "en", "de", beams=1)


def test_idle_means_untouched(run):
    moved = {name.partition(".")[0] for name in changed(weights(run, 1), weights(run, 3))}
    assert moved == {name.partition(".")[0] for name in moments(run)} == {"livonian"}


def test_exact_resume(run, precision, tmp_path):
    resumed = shutil.copytree(run, tmp_path / "run")
    for step in (2, 3):
        shutil.rmtree(resumed / "checkpoints" / f"step-000000{step}")
    assert_same(couple.fit(spec(precision), resumed, device=DEVICE), run)


def test_one_loss(precision, tmp_path):
    """For any word budget, it is that of fp32 up to rounding."""
    exact, half = (
        couple.fit(spec(name, 0, steps=1, tokens_per_sub_batch=size), tmp_path / name, device=DEVICE)
        for name, size in [("fp32", 256), (precision, 32)]
    )
    for key in ("loss", "grad_norm"):
        assert logged(half, key) == pytest.approx(
            logged(exact, key), rel=16 * torch.finfo(DTYPES[precision]).eps
        )


@pytest.mark.skipif(DEVICE != "cuda", reason="only a GPU is waited for")
def test_a_step_waits_for_the_gpu_once(precision, tmp_path, monkeypatch):
    waits = []

    def watched(method):
        def call(*arguments, **options):
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                torch.cuda.set_sync_debug_mode("warn")
                try:
                    result = method(*arguments, **options)
                finally:
                    torch.cuda.set_sync_debug_mode("default")
            waits.append(
                (method.__name__, sum("called a synchronizing" in str(each.message) for each in caught))
            )
            return result

        return call

    for name in ("learn_from", "step"):
        monkeypatch.setattr(Accelerator, name, watched(getattr(Accelerator, name)))
    made = spec(precision)
    made["training"]["deterministic"] = False
    couple.fit(made, tmp_path / "run", device=DEVICE)
    *_, before, last = (index for index, (name, _) in enumerate(waits) if name == "step")
    assert sum(count for _, count in waits[before + 1 : last + 1]) == 1


def test_one_loss_with_offloaded_slices(run, precision, tmp_path):
    """A unit of FSDP then holds frozen weights in half precision beside trained ones in fp32."""
    sliced = couple.fit(spec(precision, offload=True), tmp_path / "run", stop_after=2, device=DEVICE)
    assert logged(sliced) == pytest.approx(logged(run)[:2], rel=1e-3)
