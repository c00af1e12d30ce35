"""`derive.adapt_encoder`: a derived decoder reads the body's languages through adapters of its own."""

import pytest
import torch
import transformers

import couple as api
from couple.runs.run import Run
from tests import tiny
from tests.commands import couple
from tests.couple.train.small import assert_close, assert_same, moments, train_forked
from tests.systems import TEXTS, batch_of, derived, earlier, fit, logits_of, opened, pretrained, spec_of

pytestmark = pytest.mark.slow


def models(family="nllb", **keys):
    own = derived("liv", **keys)
    own["derive"]["adapt_encoder"] = True
    return {"anchor": pretrained(family), "liv": own}


@pytest.fixture(scope="module", params=["t5", "nllb"])
def trained(request, tmp_path_factory):
    run = tmp_path_factory.mktemp("adapted") / "run"
    return request.param, fit(run, models(request.param), "en:liv", steps=30, lr=0.03, stand_ins=0)


def states(system, direction):
    batch = batch_of(system.eval(), direction)
    return batch, system.memory(batch.route, batch.source, batch.mask)[batch.mask]


@torch.no_grad()
def test_its_direction_gets_the_stock_encoder_plus_the_adapters_and_the_old_ones_the_stock_encoder(trained):
    family, run = trained
    system = opened(run)
    stock = transformers.AutoModelForSeq2SeqLM.from_pretrained(tiny.folder(family)).get_encoder().eval()
    batch, old = states(system, "en:de")
    assert torch.equal(old, stock(batch.source, attention_mask=batch.mask).last_hidden_state[batch.mask])

    batch, new = states(system, "en:liv")
    unadapted = stock(batch.source, attention_mask=batch.mask).last_hidden_state[batch.mask]
    assert not torch.allclose(new, unadapted, atol=0.01)
    tensors = system.models["liv"].stored_tensors()
    for name, up in tensors.items():
        if name.startswith("adapted_encoder.") and ".lora_B." in name:
            linear = stock.get_submodule(name.removeprefix("adapted_encoder.").partition(".lora_B.")[0])
            linear.weight += up @ tensors[name.replace("lora_B", "lora_A")]
    adapted = stock(batch.source, attention_mask=batch.mask).last_hidden_state[batch.mask]
    torch.testing.assert_close(new, adapted, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kind", ["pack", "transformers", "ctranslate2"])
def test_an_export_has_the_adapters(trained, tmp_path, kind):
    _, run = trained
    couple("export", run, "--output", tmp_path / "export", "--format", kind)
    own, other = (
        api.load(each).translations(TEXTS["en"][:4], "en", "liv", beams=1)
        for each in (run, tmp_path / "export")
    )
    assert [each.text for each in other] == [each.text for each in own]
    assert [each.confidence for each in other] == pytest.approx([each.confidence for each in own], abs=2e-4)


def test_a_later_run_brings_them_along(trained, tmp_path):
    _, run = trained
    taken = {"anchor": earlier(run, "anchor"), "liv": earlier(run, "liv"), "other": derived("vro")}
    spec = spec_of(taken, "en:liv")
    files = spec["data"]["train"][0]["files"]
    files["vro"], spec["data"]["directions"] = files.pop("liv"), ["en:vro"]
    later = api.fit(spec, tmp_path / "run", device="cpu")
    assert torch.equal(logits_of(opened(later), "en:liv"), logits_of(opened(run), "en:liv"))


def test_the_way_out_of_the_language_leaves_them_untouched(tmp_path, capsys):
    run = fit(tmp_path / "run", models(), "liv:en")
    assert "adapt_encoder is ignored" in capsys.readouterr().err
    assert moments(run) and not any("adapted_encoder" in name for name in moments(run))


def test_a_resume_is_exact_and_a_sharded_run_follows_the_same_curve(tmp_path):
    spec = spec_of(models(dropout=0.1), "en:liv liv:en", steps=4, log_steps=1, precision="fp32")
    spec["training"]["tokens_per_sub_batch"] = 32
    whole, stopped, sharded = (tmp_path / name for name in ("whole", "stopped", "sharded"))
    train_forked(whole, spec, 1)
    assert any("adapted_encoder" in name for name in moments(whole))
    train_forked(stopped, spec, 1, "--stop-after", 2)
    assert Run(stopped).steps() == [2]
    train_forked(stopped, spec, 1)
    assert_same(stopped, whole)
    train_forked(sharded, spec, 2, "--set=training.sharding=true")
    assert_close(sharded, whole)


def test_it_trains_and_translates_with_the_body_held_in_half_precision(tmp_path):
    run = fit(tmp_path / "run", models(), "en:liv", precision="bf16")
    adapters = {name: each for name, each in opened(run).stored_tensors().items() if "adapted_" in name}
    assert all(each.dtype == torch.float32 and ".lora_" in name for name, each in adapters.items())
    assert all(each.any() for each in adapters.values()) and adapters
