import pytest
import torch

import couple
from couple.models.encoder_cache import EncoderCache
from couple.models.model import Model
from couple.runs.run import Run
from tests.commands import events
from tests.systems import batch_of, corpus, derived, prepared, pretrained, spec_of, untrained

pytestmark = pytest.mark.slow


def models(family="nllb"):
    return {"anchor": pretrained(family, train="none"), "liv": derived("liv", lora_rank=2)}


@pytest.fixture
def encoded(monkeypatch):
    """The count of rows in each pass of an encoder."""
    counts, encode = [], Model.encode
    monkeypatch.setattr(
        Model, "encode", lambda self, ids, mask: counts.append(len(ids)) or encode(self, ids, mask)
    )
    return counts


@pytest.mark.parametrize("family", ["nllb", "flan", "marian"])
@pytest.mark.parametrize("budget", [0, 10**6])
def test_it_gives_the_encoders_states_and_encodes_a_kept_row_once(family, budget, encoded):
    system = untrained(models(family), "en:liv")
    cache = EncoderCache({"anchor": system.models["anchor"]}, budget)
    for rows in ([0, 14, 47], [14, 3, 3], [47, 3]):
        batch = batch_of(system, "en:liv", rows)
        stock = system.models["anchor"].net.get_encoder()(batch.source, attention_mask=batch.mask)
        states = cache.encode("anchor", batch.source, batch.mask)
        torch.testing.assert_close(states[batch.mask], stock.last_hidden_state[batch.mask])
    assert encoded[-(2 if budget else 3) :] == ([3, 1] if budget else [3, 2, 2])


def test_an_encoder_that_any_stage_trains_is_not_cached():
    stages = [{"share": 1, "train": {"anchor": ["decoder"]}}, {}]
    later = spec_of({"anchor": pretrained("nllb", train="all")}, "en:de", stages=stages)
    assert not prepared(later).encoder_cache().encoders
    assert list(prepared(spec_of(models(), "en:liv liv:en")).encoder_cache().encoders) == ["anchor"]


def test_training_follows_the_same_curve_with_less_encoding_and_resumes_exactly(tmp_path, encoded):
    spec = spec_of(models(), "en:liv", steps=None, epochs=3, tokens_per_step=128, log_steps=1)
    spec["data"]["train"][0]["limit"] = 24
    spec["data"]["valid"] = [corpus("en", "liv") | {"limit": 4}]
    work = {}
    for name, megabytes in (("kept", 1000), ("unkept", 0)):
        encoded.clear()
        couple.fit(spec, tmp_path / name, settings={"training.encoder_cache_mb": megabytes}, device="cpu")
        work[name] = sum(encoded)
    assert work["kept"] < work["unkept"] / 2
    kept, unkept = ([event["loss"] for event in events(tmp_path / name)] for name in work)
    assert kept == pytest.approx(unkept, rel=1e-4)

    for stop_after in (len(kept) // 2, None):
        couple.fit(spec, tmp_path / "stopped", stop_after=stop_after, device="cpu")
    whole, stopped = (Run(tmp_path / name).checkpoint(len(kept)) for name in ("kept", "stopped"))
    assert (whole / "weights.safetensors").read_bytes() == (stopped / "weights.safetensors").read_bytes()
    assert events(tmp_path / "kept", "validation") == events(tmp_path / "stopped", "validation")
