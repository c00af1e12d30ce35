import pytest
import torch

import couple
from langbins.errors import InputError
from tests import short, tiny
from tests.commands import events
from tests.systems import NEW, TEXTS, derived, fit, logits_of, new, opened, pretrained, spec_of, untrained

pytestmark = pytest.mark.slow

BODIES = [name for name in tiny.FAMILIES if name not in ("gpt2", "llama")]


def row(model, token):
    return model.net.get_input_embeddings().weight[model.tokenizer.convert_tokens_to_ids(token)]


@pytest.mark.parametrize("family", BODIES)
@short.capped()
def test_derive_trains_on_a_body_that_is_held_once(tmp_path, family):
    models = {"anchor": pretrained(family, reads=["en"], writes=["de"]), "liv": derived("liv")}
    run = fit(tmp_path / "run", models, "en:liv liv:de")
    system = opened(run)
    anchor, added = system.models.values()

    own = {name: parameter for name, parameter in added.named_parameters() if name in added.parts}
    assert set(added.parts.values()) == {"embeddings", "adapters"}
    assert set(added.parameters()) - set(own.values()) < set(anchor.parameters())
    assert all(parameter.any() for parameter in own.values())
    assert not any("lora" in name for name, _ in anchor.named_modules())
    assert len(couple.load(run).translate(TEXTS["en"][:1], "en", "liv", beams=1)) == 1


def test_derived_embeddings_start_from_the_bodys(monkeypatch):
    # That would then move them towards the pieces that they translate.
    monkeypatch.setattr("couple.prepare.prepared.start_from_alignments", lambda *_: None)
    models = {"anchor": pretrained("nllb"), "liv": derived("liv", like="et")}
    anchor, added = untrained(models, "en:liv").models.values()
    assert torch.equal(row(added, "<2liv>"), row(anchor, "est_Latn"))
    shared = added.tokenizer.get_vocab().keys() & anchor.tokenizer.get_vocab().keys()
    assert len(shared) > 50
    assert all(torch.equal(row(added, piece), row(anchor, piece)) for piece in shared)
    with pytest.raises(InputError, match=r'not "vro"\. Near ones: et'):
        untrained(models | {"liv": derived("liv", like="vro")}, "en:liv")


def test_a_derived_encoder_borrows_the_bodys_prompt_and_its_decoder_never_writes_it():
    system = untrained({"anchor": pretrained("flan"), "liv": derived("liv")}, "liv:de")
    anchor, added = system.models.values()
    prompt = list(added.config.control.requests["de"])
    stock = anchor.tokenizer("translate English to German:", add_special_tokens=False).input_ids
    assert torch.equal(added.net.shared.weight[prompt], anchor.net.shared.weight[stock])
    assert set(added.config.control.banned) == {*prompt, added.tokenizer.pad_token_id}


def test_derive_takes_the_languages_that_its_body_lacks():
    models = {"anchor": pretrained("nllb"), "added": {"derive": {"from": "anchor"}}}
    assert list(untrained(models, "en:liv").models["added"].config.control.writes) == ["liv"]


def test_the_export_of_an_own_vocabulary_is_no_pretrained_model(tmp_path):
    model = untrained({"anchor": new("en", "de")}, "en:de").models["anchor"]
    for half in (model.net, model.tokenizer):
        half.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="only its run knows"):
        untrained({"anchor": pretrained(str(tmp_path), train="all")}, "en:de")


def test_nothing_derives_from_a_decoder_only_model():
    with pytest.raises(InputError, match="decoder-only"):
        untrained({"anchor": pretrained("gpt2", languages=["en"]), "liv": derived("liv")}, "en:liv")


@pytest.mark.parametrize("bridge", ["linear", "identity", {"layers": 2}])
@pytest.mark.parametrize("make", [new, derived])
def test_every_kind_of_bridge_trains_and_is_stored(tmp_path, make, bridge):
    models = {"anchor": pretrained("marian"), "liv": make("liv", bridge=bridge)}
    before, after = untrained(models, "en:liv"), opened(fit(tmp_path / "run", models, "en:liv"))
    assert not torch.equal(logits_of(before, "en:liv"), logits_of(after, "en:liv"))
    old, trained = before.models["liv"], after.models["liv"]
    if bridge == "identity":
        assert trained.inward is trained.outward is None
    else:
        assert len(trained.inward.layers) == (0 if bridge == "linear" else 2)
        assert not torch.equal(old.inward.linear.weight, trained.inward.linear.weight)
        assert torch.equal(old.outward.linear.weight, trained.outward.linear.weight)


def test_an_identity_bridge_needs_the_anchors_width():
    with pytest.raises(InputError, match="width, 32, not 16"):
        untrained({"anchor": pretrained("nllb"), "liv": new("liv", bridge="identity")}, "en:liv")


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ({}, (24, 3, 96)),
        ({"architecture": "anchor"}, (24, 1, 48)),
        ({"architecture": "bart", "ffn": 8}, (20, 1, 8)),
    ],
)
@pytest.mark.quick
def test_a_new_models_sizes(sizes, expected):
    if sizes.get("architecture") == "bart":
        sizes = sizes | {"architecture": str(tiny.folder("bart"))}
    system = untrained({"anchor": pretrained("t5"), "liv": new("liv", new=sizes)}, "en:liv")
    config = system.models["liv"].net.config
    assert (config.d_model, config.decoder_layers, config.encoder_ffn_dim) == expected


def test_mistakes_in_a_new_model_name_it():
    for model, message in [
        (new("liv", new=NEW | {"heads": 3}), "multiple of the heads"),
        (new("liv", new=NEW | {"vocab_size": 10}), "Raise vocab_size"),
        (new("fi"), "no text in fi"),
    ]:
        with pytest.raises(InputError, match=f"models.added: .*{message}"):
            untrained({"anchor": pretrained("t5"), "added": model}, "en:liv")


def test_each_output_of_a_mixed_validation_set_is_in_its_own_language(tmp_path):
    models = {"anchor": new("en", "de", "fr", new=NEW | {"width": 48, "vocab_size": 500}, dropout=0.0)}
    spec = spec_of(
        models, "de:en de:fr", steps=150, tokens_per_step=200, lr=0.005, valid_steps=150, save_steps=150
    )
    spec["data"] |= {"valid": spec["data"]["train"], "clean": {"overlap": False}}
    (validation,) = events(couple.fit(spec, tmp_path / "run"), "validation")
    scores = {direction: found["chrf++"] for direction, found in validation["directions"].items()}
    # In the wrong language, these sentences score below 20.
    assert scores.keys() == {"de:en", "de:fr"}
    assert min(scores.values()) > 50


def test_a_derived_model_resumes_exactly_across_stages(tmp_path):
    models = {"anchor": pretrained("flan"), "liv": derived("liv", bridge={"layers": 1})}
    stages = [{"share": 2, "train": {"liv": ["embeddings"]}}, {}]
    spec = spec_of(models, "en:liv liv:de", steps=4, stages=stages, gradient_checkpointing=True)
    couple.fit(spec, tmp_path / "whole")
    for stop_after in (1, 3, None):
        couple.fit(spec, tmp_path / "pieces", stop_after=stop_after)
    whole, pieces = (opened(tmp_path / name).stored_tensors() for name in ("whole", "pieces"))
    torch.testing.assert_close(pieces, whole, rtol=0, atol=0)
    assert all(tensor.any() for name, tensor in whole.items() if "lora_B" in name)
