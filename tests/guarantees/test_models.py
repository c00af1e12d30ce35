"""Stock parity, and frozen means frozen."""

import json
import shutil
import warnings

import pytest
import torch
import transformers as hf
from safetensors.torch import load_file, save_file

import couple
from couple.decoding.outputs import length_cap
from couple.models.build.system import plain_system
from couple.spec.schema import ModelSpec
from couple.translate.engine import TorchEngine
from couple.translate.translator import Translator
from langbins.directions import Direction
from langbins.errors import InputError
from langbins.store.cleaning import normalise
from tests import tiny
from tests.commands import with_quick
from tests.systems import TEXTS, batch_of, derived, fit, logits_of, new, opened, pretrained, untrained

pytestmark = pytest.mark.slow

ROW = 14
SOURCE, TARGET = TEXTS["en"][ROW], TEXTS["de"][ROW]

# How each model's own documentation asks for German: the tokenizer's settings, and what precedes the text.
T5 = {}, "translate English to German: "
USAGE = {
    "nllb": ({"src_lang": "eng_Latn", "tgt_lang": "deu_Latn"}, ""),
    "m2m100": ({"src_lang": "en", "tgt_lang": "de"}, ""),
    "mbart50": ({"src_lang": "en_XX", "tgt_lang": "de_DE"}, ""),
    "bart": ({}, ""),
    "marian": ({}, ""),
    "marian_multi": ({}, ">>deu<< "),
    "madlad": ({}, "<2de> "),
    **dict.fromkeys(["t5", "flan", "mt5", "umt5", "byt5", "google-t5/t5-small", "google/flan-t5-small"], T5),
}
DECODER_ONLY = ["gpt2", "llama", "distilbert/distilgpt2"]
PROMPT = "{source_name}: {source} {target_name}:"


def stock_seq2seq(name, place, cap):
    """The target's logits and the greedy output's text."""
    settings, prefix = USAGE[name]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Recommended: pip install sacremoses")
        tokenizer = hf.AutoTokenizer.from_pretrained(place, **settings)
    net = hf.AutoModelForSeq2SeqLM.from_pretrained(place, dtype=torch.float32)
    inputs = tokenizer(prefix + SOURCE, text_target=TARGET, return_tensors="pt")
    # A first label that is a tag, or BART's start token, is forced and not predicted.
    forced = inputs["labels"][0, : bool(settings) or name == "bart"].tolist()
    logits = net(**inputs).logits[0, len(forced) :]
    del inputs["labels"]
    options = {"forced_bos_token_id": forced[0]} if forced else {}
    output = net.generate(
        **inputs, num_beams=1, max_new_tokens=cap + len(forced), forced_eos_token_id=None, **options
    )
    return logits, output[0, 1 + len(forced) :].tolist()


def stock_decoder_only(place, prompt, target, cap):
    net = hf.AutoModelForCausalLM.from_pretrained(place)
    logits = net(torch.tensor([prompt + target[:-1]])).logits[0, len(prompt) - 1 :]
    ids = torch.tensor([prompt])
    output = net.generate(ids, attention_mask=torch.ones_like(ids), do_sample=False, max_new_tokens=cap)
    return logits, output[0, len(prompt) :].tolist()


@pytest.mark.parametrize("name", with_quick([*USAGE, *DECODER_ONLY], "nllb", "t5", "llama"))
@torch.no_grad()
def test_stock_parity(name):
    place = pretrained(name)["from"]
    keys = {"prompt": PROMPT} if name in DECODER_ONLY else {}
    system = plain_system(ModelSpec.model_validate({"from": place} | keys), ["en"], ["de"])
    tokenizer = system.router.tokenizers["anchor"]
    cap = length_cap(len(tokenizer.source.encode([SOURCE])[0]), 1.0)
    if name in DECODER_ONLY:
        batch = batch_of(system, "en:de", rows=[ROW])
        prompt = batch.written[0, : batch.places[0] + 1].tolist()
        said = tokenizer.tokenizer.decode(prompt, skip_special_tokens=True)
        assert said.split() == f"English: {SOURCE} German:".split()
        logits, output = stock_decoder_only(place, prompt, batch.labels.tolist(), cap)
    else:
        logits, output = stock_seq2seq(name, place, cap)

    torch.testing.assert_close(logits_of(system, "en:de", rows=[ROW]), logits)
    translator = Translator(system.router, TorchEngine(system))
    expected = normalise(tokenizer.target.decode(output))
    # A random model's output loops and has stray digits, which the default would mend.
    is_sound = name.startswith("google")
    assert translator.translate([SOURCE], "en", "de", beams=1, protect=is_sound) == [expected]
    assert expected


def weights(run):
    return load_file(max((run / "checkpoints").glob("step-*")) / "weights.safetensors")


@pytest.mark.parametrize(
    ("family", "part", "inside"),
    [
        ("nllb", "embeddings", ["shared"]),
        ("flan", "embeddings", ["shared", "lm_head"]),
        ("marian", "encoder", ["encoder.layers"]),
        ("mbart50", "cross_attention", ["encoder_attn"]),
        ("t5", "cross_attention", ["decoder.block.0.layer.1."]),
        ("t5", "decoder", ["decoder.block.0.layer.0.", "decoder.block.0.layer.2.", "decoder.final"]),
        ("llama", "adapters", ["lora_"]),
    ],
)
def test_frozen_means_frozen(tmp_path, family, part, inside):
    models = {"anchor": pretrained(family, train=[part], reads=["en"], writes=["de"])}
    before = untrained(models, "en:de").models["anchor"].state_dict()
    run = fit(tmp_path / "run", models, "en:de", weight_decay=0.5, lr=0.01, schedule="constant")
    after = opened(run).models["anchor"].tensors()

    changed = {name for name, tensor in after.items() if not torch.equal(tensor, before[name])}
    assert changed == {name for name in after if any(piece in name for piece in inside)}
    assert set(weights(run)) == {f"anchor.{name}" for name in changed}


@pytest.mark.parametrize("family", with_quick(["nllb", "flan", "marian_multi"], "nllb"))
@pytest.mark.parametrize("added", [derived("liv"), new("liv")], ids=["derive", "new"])
def test_frozen_means_frozen_beside_an_added_model(tmp_path, family, added):
    alone = plain_system(ModelSpec.model_validate({"from": pretrained(family)["from"]}), ["en"], ["de"])
    models = {"anchor": pretrained(family), "liv": added}
    run = fit(tmp_path / "run", models, "en:liv liv:de", lr=0.01)
    system = opened(run)

    assert torch.equal(logits_of(system, "en:de"), logits_of(alone, "en:de"))
    assert not torch.equal(
        logits_of(system, "en:liv"), logits_of(untrained(models, "en:liv liv:de"), "en:liv")
    )
    assert {name.partition(".")[0] for name in weights(run)} == {"liv"}


def test_frozen_means_frozen_in_the_length_cap():
    """ByT5 writes bytes, several for each piece that the added model reads."""
    models = {"anchor": pretrained("byt5", reads=["en"], writes=["de"]), "liv": new("liv")}
    router = untrained(models, "liv:de").router
    old, added = (
        router.stretch(router.framing(direction, router.route_for(direction)))
        for direction in (Direction("en", "de"), Direction("liv", "de"))
    )
    assert old == 1
    assert added > 1.5


def test_frozen_means_frozen_and_a_reference_is_checked_by_its_hash(tmp_path):
    folder = shutil.copytree(tiny.folder("marian"), tmp_path / "model")
    run = fit(tmp_path / "run", {"anchor": pretrained(str(folder)), "cs": new("cs")}, "en:cs")
    manifest = json.loads(next(run.glob("checkpoints/step-*/system.json")).read_text(encoding="utf-8"))
    assert manifest["models"]["anchor"]["source"]["name"] == str(folder)
    expected = couple.load(run).translate([SOURCE], "en", "cs", beams=1)

    moved = folder.rename(tmp_path / "moved")
    with pytest.raises(InputError, match="--model NAME=PATH"):
        couple.load(run)
    assert couple.load(run, models={"anchor": moved}).translate([SOURCE], "en", "cs", beams=1) == expected

    tensors = {name: tensor.clone() for name, tensor in load_file(moved / "model.safetensors").items()}
    tensors["model.encoder.layers.0.fc1.bias"][0] += 1e-6
    save_file(tensors, moved / "model.safetensors", {"format": "pt"})
    with pytest.raises(InputError, match="has changed"):
        couple.load(run, models={"anchor": moved})
