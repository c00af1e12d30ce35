import json
import shutil

import pytest
import torch
import transformers as hf

import couple
from couple.families.m2m import Small100
from tests import tiny
from tests.systems import TEXTS, batch_of, derived, fit, opened, untrained

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_outputs")]


@pytest.fixture(scope="module")
def small100(tmp_path_factory):
    folder = tmp_path_factory.mktemp("renamed")
    config = hf.AutoConfig.from_pretrained(tiny.folder("m2m100"), encoder_layers=12, decoder_layers=3)
    config.init_std = 0.5
    torch.manual_seed(0)
    hf.M2M100ForConditionalGeneration(config).save_pretrained(folder)
    hf.AutoTokenizer.from_pretrained(tiny.folder("m2m100")).save_pretrained(folder)
    return folder


def test_small100_is_given_the_targets_tag_before_the_source_and_none_after(small100):
    tokenizer = hf.AutoTokenizer.from_pretrained(small100)
    system = untrained({"anchor": {"from": str(small100)}}, "en:de")
    batch = batch_of(system, "en:de", [0])
    source, target = (tokenizer(TEXTS[code][0], add_special_tokens=False).input_ids for code in ("en", "de"))
    assert batch.source.tolist() == [[tokenizer.get_lang_id("de"), *source, tokenizer.eos_token_id]]
    assert batch.written.tolist() == [[tokenizer.eos_token_id, *target]]


@pytest.mark.parametrize("method", ["derive", "lora"])
def test_a_language_joins_small100(small100, tmp_path, method):
    models = {"anchor": {"from": str(small100), "train": "lora", "vocabulary": "extend"}}
    if method == "derive":
        models = {"anchor": {"from": str(small100), "train": "none"}, "liv": derived("liv")}
    run = fit(tmp_path / "run", models, "en:liv liv:de")
    system = opened(run)
    assert batch_of(system, "liv:de", [0]).source[0, 0] != batch_of(system, "en:liv", [0]).source[0, 0]
    assert len(couple.load(run).translate([TEXTS["liv"][0]], "liv", "de", beams=1)) == 1


def test_a_small100_that_was_trained_as_m2m100_keeps_those_tags(small100, tmp_path, monkeypatch):
    with monkeypatch.context() as first_version:
        first_version.setattr(Small100, "accepts", lambda *_: False)
        old = fit(tmp_path / "old", {"anchor": {"from": str(small100)}}, "en:de")
        expected = batch_of(opened(old), "en:de")
    frozen = {"anchor": {"from": {"run": str(old), "model": "anchor"}}, "liv": derived("liv")}
    batch = batch_of(opened(fit(tmp_path / "new", frozen, "en:liv")), "en:de")
    assert torch.equal(batch.source, expected.source) and torch.equal(batch.written, expected.written)


def test_nllbs_tag_comes_first_also_under_legacy_behaviour(tmp_path, capsys):
    folder = shutil.copytree(tiny.folder("nllb"), tmp_path / "nllb")
    settings = folder / "tokenizer_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"legacy_behaviour": True}))
    usual = batch_of(untrained({"anchor": {"from": str(tiny.folder("nllb"))}}, "en:de"), "en:de")
    assert "legacy_behaviour" not in capsys.readouterr().err
    legacy = batch_of(untrained({"anchor": {"from": str(folder)}}, "en:de"), "en:de")
    assert "legacy_behaviour" in capsys.readouterr().err
    assert torch.equal(legacy.source, usual.source) and torch.equal(legacy.written, usual.written)
