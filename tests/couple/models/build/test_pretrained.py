import json

import pytest
import torch
import transformers as hf
from safetensors.torch import load_file

import couple
from langbins.errors import InputError
from tests import commands, short, tiny
from tests.systems import TEXTS, batch_of, corpus, fit, logits_of, opened, pretrained, spec_of, untrained

pytestmark = pytest.mark.slow

SIDES = {"reads": ["en"], "writes": ["de", "liv"]}


def said(capsys):
    return " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_fine_tuning_with_an_extended_and_trimmed_vocabulary(tmp_path, family):
    train = ["all", "lora"][tiny.FAMILIES.index(family) % 2]
    models = {"anchor": pretrained(family, train=train, vocabulary=["extend", "trim"], lora_rank=2, **SIDES)}
    run = fit(tmp_path / "run", models, "en:de en:liv")
    system = opened(run)
    codec = system.router.tokenizers["anchor"].target
    assert [codec.decode(ids) for ids in codec.encode(TEXTS["liv"])] == TEXTS["liv"]
    assert (
        len(system.models["anchor"].tokenizer)
        < len(hf.AutoTokenizer.from_pretrained(tiny.folder(family))) + 30
    )
    german, livonian = (batch_of(system, direction, [0]) for direction in ("en:de", "en:liv"))
    assert (german.source.tolist(), german.written[0, : german.places[0] + 1].tolist()) != (
        livonian.source.tolist(),
        livonian.written[0, : livonian.places[0] + 1].tolist(),
    )
    assert len(couple.load(run).translate(["A dog."], "en", "liv", beams=1)) == 1


@pytest.mark.parametrize("family", ["nllb", "m2m100", "mbart50", "flan", "madlad", "marian", "marian_multi"])
def test_an_extension_leaves_the_old_directions_logits_until_training(family):
    stock = logits_of(untrained({"anchor": pretrained(family, train="all")}, "en:de"), "en:de")
    system = untrained({"anchor": pretrained(family, train="lora", vocabulary="extend")}, "en:liv")
    old = len(hf.AutoTokenizer.from_pretrained(tiny.folder(family)))
    torch.testing.assert_close(logits_of(system, "en:de")[:, :old], stock[:, :old])
    assert {system.models["anchor"].parts[name.partition(".")[2]] for name in system.trainable()} == {
        "adapters",
        "embeddings",
    }


def test_new_tags_start_from_like_and_differ_from_each_other():
    languages = ["en", "liv", "ca-valencia", "pt-PT-x-old"]
    models = {"anchor": pretrained("nllb", train="all", vocabulary="extend", like="et", languages=languages)}
    model = untrained(models, "en:liv").models["anchor"]
    tags = [model.config.control.writes[language][-1] for language in languages[1:]]
    assert len(set(tags)) == 3
    assert min(tags) >= len(hf.AutoTokenizer.from_pretrained(tiny.folder("nllb")))
    table = model.net.get_input_embeddings().weight
    assert torch.equal(table[tags[0]], table[model.tokenizer.convert_tokens_to_ids("est_Latn")])


@pytest.mark.parametrize("family", ["nllb", "m2m100", "mbart50", "madlad", "marian_multi"])
def test_two_new_tags_keep_their_ids_in_a_loaded_run(tmp_path, family):
    models = {
        "anchor": pretrained(family, train="all", vocabulary="extend", reads=["en"], writes=["liv", "vro"])
    }
    made, loaded = untrained(models, "en:liv"), opened(fit(tmp_path / "run", models, "en:liv"))
    ids = [
        model.tokenizer.convert_tokens_to_ids([model.config.tags["liv"], model.config.tags["vro"]])
        for model in (made.models["anchor"], loaded.models["anchor"])
    ]
    assert ids[0] == ids[1]
    assert len({*ids[0], made.models["anchor"].tokenizer.unk_token_id}) == 3


@pytest.mark.parametrize("family", ["nllb", "m2m100", "mbart50", "madlad", "marian_multi"])
def test_a_language_without_a_tag_is_an_early_error(family):
    with pytest.raises(InputError, match=r'no tag for "liv".*"vocabulary": "extend"'):
        untrained({"anchor": pretrained(family, train="all", languages=["en", "liv"])}, "en:liv")


def test_languages_restrict_a_frozen_model_and_open_a_trained_one():
    models = {
        "a": pretrained("t5", languages=["en", "fr"]),
        "b": pretrained("t5", languages=["en", "fr"], train="all"),
    }
    frozen, trained = (model.config.control for model in untrained(models, "fr:en").models.values())
    assert ([*frozen.reads], [*frozen.writes]) == (["en"], ["fr"])
    assert [*trained.reads] == [*trained.writes] == ["en", "fr"]


def test_marian_takes_its_labels_from_the_target_model():
    system = untrained({"anchor": pretrained("marian", train="all")}, "en:de")
    tokenizer, line = system.models["anchor"].tokenizer, TEXTS["de"][0]
    assert batch_of(system, "en:de", [0]).labels.tolist() == tokenizer(text_target=line).input_ids
    assert tokenizer(line).input_ids != tokenizer(text_target=line).input_ids
    assert not any("embed_positions" in name for name in system.trainable())


def test_settings_without_effect_are_said(capsys):
    untrained({"anchor": pretrained("llama", train="all", dropout=0.1, prompt="{source} =")}, "en:de")
    message = said(capsys)
    assert '"dropout" has no effect' in message
    assert "The prompt has no {target_name}" in message
    with pytest.raises(InputError, match='takes no "prompt"'):
        untrained({"anchor": pretrained("nllb", train="all", prompt="Translate: ")}, "en:de")


@pytest.mark.parametrize("prompt", [None, "", "{target_name} for {source}:"])
def test_a_decoder_only_models_loss_is_on_the_target_alone(prompt):
    system = untrained({"anchor": pretrained("gpt2", train="all", prompt=prompt)}, "en:de")
    decode, batch = system.models["anchor"].tokenizer.decode, batch_of(system, "en:de", [0])
    given = {None: "Translate English to German.\n{}\n", "": "{}\n"}.get(prompt, "German for {}:")
    assert decode(batch.written[0, : batch.places[0] + 1]) == given.format(TEXTS["en"][0])
    assert decode(batch.labels) == TEXTS["de"][0] + "<|endoftext|>"


@pytest.mark.parametrize(("family", "train"), [("gpt2", "lora"), ("llama", "all")])
@short.capped()
def test_a_decoder_only_model_trains_resumes_translates_and_is_scored(tmp_path, family, train):
    spec = spec_of({"anchor": pretrained(family, train=train, lora_rank=2)}, "en:de de:en", steps=4)
    commands.train(tmp_path / "whole", spec)
    commands.train(tmp_path / "halves", spec, "--stop-after", 2)
    commands.couple("train", "--continue-training", tmp_path / "halves")
    whole, halves = (
        load_file(tmp_path / name / "checkpoints/step-0000004/weights.safetensors")
        for name in ("whole", "halves")
    )
    torch.testing.assert_close(halves, whole, rtol=0, atol=0)

    lines = [TEXTS["en"][row] for row in (0, 46, 14)]
    command = ["translate", tmp_path / "whole", "--from", "en", "--to", "de", "--beams", 1]
    together = commands.couple(*command, stdin="\n".join(lines)).out.splitlines()
    translator = couple.load(tmp_path / "whole")
    assert together == [translator.translate([line], "en", "de", beams=1)[0] for line in lines]
    assert all(together)

    files = corpus("en", "de")["files"].values()
    scores = commands.couple("evaluate", tmp_path / "whole", *files, "--beams", 1, "--json").out
    assert json.loads(scores)["directions"].keys() == {"en:de", "de:en"}
