import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
import torch

import couple
from couple.distributed.group import ProcessGroup
from couple.distributed.replication import Replicated
from couple.spec.loading import load_spec
from couple.train.accelerator import Accelerator
from couple.train.device import place
from couple.train.optimizer import Optimizer
from tests import systems
from tests.couple.train.small import assert_same, spec

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("family", ["nllb", "t5"])
def test_a_pass_on_another_device_neither_reads_a_value_nor_fetches_a_kernel(family, monkeypatch):
    """The meta device has no values, transformers has no kernels for it, and so both would raise."""
    models = {
        "anchor": systems.pretrained(family, reads=["en"], writes=["de"]),
        "czech": systems.derived("cs"),
        "french": systems.new("fr", bridge={"layers": 1}),
    }
    directions, meta = "en:cs cs:fr fr:de", torch.device("meta")
    system = systems.untrained(models, directions)
    place(system, load_spec(systems.spec_of(models, directions)), Replicated(ProcessGroup(meta)))
    # Nor has it autocast.
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda *_: False)
    for direction in directions.split():
        system(systems.batch_of(system, direction).to(meta))[0].backward()
    assert system.models["french"].outward.linear.weight.grad.device == meta


def torch_settings():
    return (
        torch.get_rng_state().tolist(),
        torch.is_grad_enabled(),
        torch.are_deterministic_algorithms_enabled(),
        torch.backends.cuda.matmul.allow_tf32,
        torch.backends.cuda.cudnn_sdp_enabled(),
    )


def test_fit_in_a_thread_without_gradients_trains_and_leaves_torch_as_it_was(reference, run):
    @torch.inference_mode()
    def fit():
        before = torch_settings()
        couple.fit(spec(deterministic=True), run, device="cpu")
        return torch_settings() == before

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(fit).result()
    assert_same(run, reference)


def test_a_step_waits_for_the_device_once(monkeypatch):
    """On the meta device, any way to read a value but the counted one raises."""
    models = {
        "anchor": systems.pretrained("nllb", languages=["en"]),
        "liv": systems.derived("liv"),
        "fr": systems.new("fr"),
    }
    prepared = systems.prepared(systems.spec_of(models, "liv:fr en:liv fr:en", precision="fp16"))
    system, parallel = prepared.system, Replicated(ProcessGroup(torch.device("meta")))
    batches = [systems.batch_of(system, direction) for direction in ("liv:fr", "en:liv", "fr:en")]
    place(system, prepared.spec, parallel)
    optimizer = Optimizer(prepared.spec, system, prepared.trained, parallel)
    accelerator = Accelerator(prepared.spec.training, parallel, optimizer, prepared.precision)
    waits = []
    monkeypatch.setattr(torch.Tensor, "tolist", lambda tensor: waits.append(tensor) or [0.0] * len(tensor))
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda *_: False)
    monkeypatch.setattr(
        sys.modules["torch.optim.adam"], "_device_dtype_check_for_fused", lambda *_, **__: None
    )
    for step in (1, 2):
        losses = torch.stack([accelerator.learn_from(system, batch, 0.1, 1.0) for batch in batches])
        accelerator.step(sorted(prepared.trained), 0.001, losses, {"stop": False}, measure=step == 1)
        assert len(waits) == step
