import json
import shutil
from types import SimpleNamespace

import pytest
import torch
import transformers
from torch.utils._python_dispatch import TorchDispatchMode

import couple
from couple.audit.audit import audit_of
from couple.distributed.sharding import _separate
from couple.models.system import System
from couple.prepare import memory
from tests import commands, systems


class Allocations(TorchDispatchMode):
    """The size of the largest tensor that was made in memory."""

    largest = 0

    def __torch_dispatch__(self, function, _types, arguments=(), options=None):
        result = function(*arguments, **options or {})
        if isinstance(result, torch.Tensor) and not result.is_meta:
            self.largest = max(self.largest, result.nbytes)
        return result


@pytest.fixture
def unloadable(monkeypatch):
    monkeypatch.setattr(
        transformers.PreTrainedModel, "from_pretrained", lambda *_, **__: pytest.fail("loaded")
    )


def test_a_model_too_large_for_the_machine_is_checked_and_refused_without_being_made(tmp_path):
    sizes = systems.NEW | {"encoder_layers": 8, "decoder_layers": 8, "width": 16384, "ffn": 131072}
    spec = systems.spec_of({"anchor": {"new": sizes}}, "en:de")
    with Allocations() as made, pytest.MonkeyPatch.context() as patch:
        patch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=10**10, total=10**10))
        audit = couple.check(spec, device="cpu")
        with pytest.raises(
            couple.InputError, match=r"too large: 94,.* at least 1,5\d\d.\d GB, and this machine"
        ):
            couple.fit(spec, tmp_path / "run", device="cpu")
    assert made.largest < 10**6
    assert audit["memory"]["weights"] == 4 * audit["models"][0]["trainable"] > 3 * 10**11
    assert any("smaller sub-batches would not help" in warning for warning in audit["warnings"])


@pytest.mark.parametrize(
    "models",
    [
        lambda: {"anchor": systems.pretrained("marian"), "liv": systems.derived("liv", bridge="linear")},
        lambda: {
            "anchor": systems.pretrained("t5", train="lora", vocabulary="extend", languages=["en", "liv"])
        },
        lambda: {"anchor": systems.pretrained("nllb"), "liv": systems.new("liv", bridge={"layers": 1})},
    ],
)
@pytest.mark.slow
def test_a_check_without_weights_finds_what_the_real_models_give(models, monkeypatch, tmp_path):
    spec = systems.spec_of(models(), "en:liv")
    audit = couple.check(spec, device="cpu")
    assert audit == audit_of(systems.prepared(spec)).model_dump()
    monkeypatch.setattr("couple.prepare.room.room_on", lambda _: 0)
    trained = sum(model["trainable"] for model in audit["models"])
    with pytest.raises(couple.InputError, match=f"too large: {trained:,} trained weights"):
        couple.fit(spec, tmp_path / "run")


def test_half_precision_counts_a_shared_body_once_at_two_bytes():
    models = {
        "anchor": systems.pretrained("nllb", languages=["en"]),
        "liv": systems.derived("liv"),
        "cs": systems.derived("cs"),
    }
    audit = couple.check(systems.spec_of(models, "en:liv en:cs", precision="bf16"), device="cpu")
    frozen, trained = (sum(model[key] for model in audit["models"]) for key in ("frozen", "trainable"))
    assert audit["memory"]["weights"] == pytest.approx(2 * frozen + 4 * trained, rel=0.02)


def test_slices_count_a_body_for_each_network_that_runs_on_it():
    models = {"anchor": systems.pretrained("nllb"), "liv": systems.derived("liv")}
    models["liv"]["derive"]["adapt_encoder"] = True
    prepared = systems.prepared(systems.spec_of(models, "en:liv", offload=True, precision="fp32"))
    estimate = memory.estimate_memory(prepared).weights
    _separate(prepared.system)
    assert estimate == sum(weight.nbytes for weight in prepared.system.parameters())


@pytest.mark.slow
def test_the_budget_gives_way_first_and_then_gradient_checkpointing_comes_on(monkeypatch, tmp_path):
    """What a pass really keeps for its backward pass is measured, and must fit the room."""
    sizes = systems.NEW | {"encoder_layers": 4, "decoder_layers": 4}
    spec = systems.spec_of({"anchor": {"new": sizes}}, "en:de", tokens_per_step=8192, steps=1)
    spec["data"]["train"] = [commands.sample("train", "en", "de", limit=300)]
    monkeypatch.setattr(memory, "_LIBRARIES", {True: 0})
    kept, forward = [], System.forward

    def measured(*arguments):
        held = {}

        def note(tensor):
            held[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            result = forward(*arguments)
        kept.append(sum(held.values()))
        return result

    def trained_in(room):
        kept.clear()
        monkeypatch.setattr(memory, "room_on", lambda _: room)
        commands.train(tmp_path / str(room), spec)
        assert max(kept) < room
        stored = json.loads((tmp_path / str(room) / "coupling.json").read_bytes())["training"]
        return stored["tokens_per_sub_batch"], stored["gradient_checkpointing"]

    monkeypatch.setattr(System, "forward", measured)
    assert trained_in(10**10) == (4096, False)
    unfitted = max(kept)
    assert trained_in(unfitted) in [(2048, False), (1024, False)]
    budget, recomputes = trained_in(unfitted // 4)
    assert budget <= 1024 and recomputes
    given = {"training.tokens_per_sub_batch": 4096, "training.gradient_checkpointing": False}
    assert any("tokens_per_sub_batch=2048" in each for each in couple.check(spec, settings=given)["warnings"])


def test_a_wrong_like_and_a_small_disk_are_reported_before_any_weights_load(
    unloadable, monkeypatch, tmp_path
):
    def fit(like):
        models = {"anchor": systems.pretrained("nllb"), "liv": systems.derived("liv", like=like)}
        systems.fit(tmp_path / "run", models, "en:liv")

    with pytest.raises(couple.InputError, match='"like" must be an added language'):
        fit("vro")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=50_000))
    with pytest.raises(couple.InputError, match=r"A checkpoint takes about .* Make room"):
        fit("et")


@pytest.mark.parametrize(
    ("key", "limit"),
    [
        ("new.width", 16384),
        ("new.encoder_layers", 256),
        ("new.decoder_layers", 256),
        ("new.heads", 256),
        ("new.ffn", 131072),
        ("new.vocab_size", 1000000),
        ("lora_rank", 4096),
        ("bridge.layers", 256),
    ],
)
def test_a_size_past_its_limit_is_refused_with_the_limit(key, limit):
    spec = systems.spec_of({"anchor": systems.new("en"), "de": systems.new("de")}, "en:de")
    with pytest.raises(couple.InputError, match=rf"models.de.{key}: .*{limit}"):
        couple.check(spec, settings={f"models.de.{key}": limit + 1})


def test_a_lack_of_memory_in_any_other_place_is_a_message_too(monkeypatch, tmp_path):
    monkeypatch.setattr("couple.models.model.add_adapters", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    with pytest.raises(couple.InputError, match=r"Out of memory, with .*tried to allocate .* Stop other"):
        systems.fit(tmp_path / "run", {"anchor": systems.pretrained("nllb", train="lora")}, "en:de")
