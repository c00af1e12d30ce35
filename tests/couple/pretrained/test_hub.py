import json
import shutil

import pytest
import torch
import transformers as hf
from safetensors.torch import load_file, save_file
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES as M2M_CODES
from transformers.models.mbart50.tokenization_mbart50 import FAIRSEQ_LANGUAGE_CODES as MBART_CODES
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_CODES

import couple
from couple.families.marian import Marian
from couple.families.t5 import T5
from couple.models.build.system import plain_system
from couple.pretrained.files import ModelFiles
from couple.pretrained.source import Source
from couple.pretrained.weights import load_weights
from couple.spec.schema import ModelSpec
from langbins.directions import Direction
from langbins.errors import InputError
from langbins.languages import best_match, canonical
from tests import tiny
from tests.systems import derived, fit, logits_of, opened, pretrained, untrained


def copy_of(family, tmp_path):
    return shutil.copytree(tiny.folder(family), tmp_path / family)


def edit(path, **settings):
    path.write_text(json.dumps(json.loads(path.read_text(encoding="utf-8")) | settings), encoding="utf-8")


def load(folder):
    assets = ModelFiles.published(Source(name=str(folder)))
    net, pinned = load_weights(assets.source, assets.family, assets.tokenizer)
    return net, assets.tokenizer, pinned


def published_languages(source):
    return ModelFiles.published(source).published_languages()


@pytest.mark.parametrize(
    ("family", "reads", "writes"),
    [
        ("t5", ["en"], ["de", "fr", "ro"]),
        ("marian", ["en"], ["de"]),
        ("marian_multi", ["en"], ["de", "fr", "cs"]),
        ("bart", [], []),
        ("gpt2", [], []),
    ],
)
def test_published_languages(family, reads, writes):
    assert published_languages(Source(name=str(tiny.folder(family)))) == (reads, writes)


@pytest.mark.parametrize(
    ("family", "codes"), [("nllb", NLLB_CODES), ("m2m100", M2M_CODES["m2m100"]), ("mbart50", MBART_CODES)]
)
def test_every_published_tag_is_a_language_of_its_own(family, codes):
    reads, writes = published_languages(Source(name=str(tiny.folder(family))))
    assert reads == writes
    assert len(set(reads) - {"sat", "tzm", "din"}) == len(codes)
    assert all(best_match(code, reads) for code in ["ar", "zh", "fa", "et", "pt-BR", "sw", "ko", "lv"])
    assert not best_match("vro", reads)


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("mul", "en", ([], ["en"])),
        ("fr+es+it", "eng", (["fr", "es", "it"], ["en"])),
        ("ROMANCE", "gmq", ([], [])),
    ],
)
def test_opus_mt_names_groups_and_lists(tmp_path, source, target, expected):
    folder = copy_of("marian", tmp_path)
    edit(folder / "tokenizer_config.json", source_lang=source, target_lang=target)
    assert published_languages(Source(name=str(folder))) == expected


@pytest.mark.slow
def test_nllb_in_the_files_of_its_2022_release(tmp_path):
    """A length in the config, and tags in the special tokens' map."""
    folder = copy_of("nllb", tmp_path)
    edit(folder / "config.json", max_length=200, tokenizer_class="NllbTokenizer", torch_dtype="float32")
    edit(folder / "generation_config.json", max_length=200)
    named = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>", "unk_token": "<unk>"}
    unset = dict.fromkeys(["additional_special_tokens", "src_lang", "tgt_lang"])
    (folder / "tokenizer_config.json").write_text(
        json.dumps(named | unset | {"tokenizer_class": "NllbTokenizer"})
    )
    (folder / "special_tokens_map.json").write_text(
        json.dumps(named | {"additional_special_tokens": NLLB_CODES})
    )
    assert load(folder)[2].hash == load(tiny.folder("nllb"))[2].hash

    tuned = {"train": "lora", "vocabulary": ["extend", "trim"], "like": "et"}
    for name, keys, beside in [("derive", {}, {"liv": derived("liv", like="et")}), ("lora", tuned, {})]:
        old, fresh = (
            fit(tmp_path / f"{name}-{place}", {"anchor": pretrained(model, **keys)} | beside, "en:liv")
            for place, model in enumerate([str(folder), "nllb"])
        )
        assert torch.equal(logits_of(opened(old), "en:liv"), logits_of(opened(fresh), "en:liv"))
        assert len(couple.load(old).translate(["A dog."], "en", "liv", beams=2)) == 1


def test_nllb_saved_with_a_plain_tokenizer_class(tmp_path):
    folder = copy_of("nllb", tmp_path)
    edit(folder / "tokenizer_config.json", tokenizer_class="PreTrainedTokenizerFast")
    plain, stock = (
        untrained({"anchor": pretrained(model, train="all")}, "en:de") for model in (str(folder), "nllb")
    )
    assert torch.equal(logits_of(plain, "en:de"), logits_of(stock, "en:de"))


def test_madlad_stores_only_the_decoders_embedding_and_the_head(tmp_path):
    folder = copy_of("madlad", tmp_path)
    tensors = load_file(tiny.folder("madlad") / "model.safetensors")
    embedding = tensors["decoder.embed_tokens.weight"] = tensors.pop("shared.weight")
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    net, _, _ = load(folder)
    assert torch.equal(net.encoder.embed_tokens.weight, embedding)
    assert torch.equal(net.lm_head.weight, tensors["lm_head.weight"])

    net.shared.weight = net.encoder.embed_tokens.weight = net.lm_head.weight  # as transformers 5.15 loads it
    T5().mend(net)
    assert net.shared.weight is net.encoder.embed_tokens.weight is net.decoder.embed_tokens.weight


def test_half_precision_weights_are_trained_in_full_precision(tmp_path):
    folder = copy_of("llama", tmp_path)
    hf.AutoModelForCausalLM.from_pretrained(tiny.folder("llama"), dtype=torch.bfloat16).save_pretrained(
        folder
    )
    assert load(folder)[0].dtype == torch.float32


@pytest.mark.parametrize("architecture", ["fnet", "nllb-moe", "no-such-thing"])
def test_an_unsupported_architecture_gets_the_list_of_families(tmp_path, architecture):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": architecture}))
    with pytest.raises(
        InputError,
        match=f'"{architecture}", is not supported.*NLLB; SMaLL-100; M2M-100; mBART-50; BART; Marian',
    ):
        load(tmp_path)


def test_mbart_25_is_refused(tmp_path):
    folder = copy_of("mbart50", tmp_path)
    edit(folder / "tokenizer_config.json", tokenizer_class="MBartTokenizer")
    with pytest.raises(InputError, match="MBartTokenizer is not supported"):
        load(folder)


@pytest.mark.parametrize(
    ("missing", "message"),
    [
        ("config.json", "no config.json"),
        ("tokenizer*", "no tokenizer files"),
        ("*.safetensors", "save_pretrained"),
    ],
)
def test_a_folder_that_lacks_files(tmp_path, missing, message):
    folder = copy_of("t5", tmp_path)
    for path in folder.glob(missing):
        path.unlink()
    with pytest.raises(InputError, match=message):
        load(folder)


def test_a_checkpoint_that_lacks_tensors(tmp_path):
    folder = copy_of("t5", tmp_path)
    tensors = load_file(tiny.folder("t5") / "model.safetensors")
    kept = {name: tensor for name, tensor in tensors.items() if not name.startswith("decoder")}
    save_file(kept, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(InputError, match=r"lacks .* tensors, such as decoder"):
        load(folder)


def first_tokens(folder, source, target):
    """The tokens before the source and before the target."""
    system = plain_system(ModelSpec.model_validate({"from": str(folder)}), [source], [target])
    direction = Direction(source, target)
    framing = system.router.framing(direction, system.router.route_for(direction))
    spell = framing.encoder.tokenizer.convert_ids_to_tokens
    return [*spell(list(framing.source.prefix)), *spell(list(framing.target.prefix))]


def test_every_language_of_nllb_is_found_under_its_bare_code():
    reads, _ = published_languages(Source(name=str(tiny.folder("nllb"))))
    assert all(best_match(canonical(code), reads) for tag in NLLB_CODES for code in (tag, tag[:3]))
    assert first_tokens(tiny.folder("nllb"), "sat", "din") == ["sat_Beng", "</s>", "dik_Latn"]
    assert first_tokens(tiny.folder("nllb"), "tzm", "tzm-Tfng") == ["tzm_Tfng", "</s>", "tzm_Tfng"]


@pytest.mark.parametrize(("language", "tag"), [("pt-BR", ">>pob<<"), ("pt", ">>por<<"), ("zh-TW", ">>zht<<")])
def test_opus_mt_has_codes_of_its_own(tmp_path, language, tag):
    folder = copy_of("marian_multi", tmp_path)
    table = (folder / "vocab.json").read_text(encoding="utf-8")
    for old, new in {"deu": "por", "fra": "pob", "ces": "zht"}.items():
        table = table.replace(f">>{old}<<", f">>{new}<<")
    (folder / "vocab.json").write_text(table, encoding="utf-8")
    assert first_tokens(folder, "en", language) == [tag, "<pad>"]


def test_mbart_50_from_or_into_english_alone(tmp_path):
    folder = copy_of("mbart50", tmp_path)
    every, _ = published_languages(Source(name=str(folder)))
    folder = folder.rename(tmp_path / "mbart-large-50-one-to-many-mmt")
    assert published_languages(Source(name=str(folder))) == (["en"], every)

    folder = folder.rename(tmp_path / "copy")
    english = hf.AutoTokenizer.from_pretrained(folder).convert_tokens_to_ids("en_XX")
    (folder / "generation_config.json").unlink()
    edit(folder / "config.json", forced_bos_token_id=english)
    assert published_languages(Source(name=str(folder))) == (every, ["en"])


@pytest.mark.parametrize("stored_as", ["model.shared.weight", "model.decoder.embed_tokens.weight"])
@pytest.mark.slow
def test_a_stale_head_of_marian_is_dropped_unless_a_run_was_trained_with_it(tmp_path, monkeypatch, stored_as):
    folder = copy_of("marian", tmp_path)
    tensors = load_file(tiny.folder("marian") / "model.safetensors")
    tensors[stored_as] = tensors.pop("model.shared.weight")
    stale = tensors["lm_head.weight"] = torch.randn_like(tensors[stored_as])
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    ours, published = (
        untrained({"anchor": pretrained(model, train="all")}, "en:de") for model in (str(folder), "marian")
    )
    assert torch.equal(logits_of(ours, "en:de"), logits_of(published, "en:de"))

    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Marian, "retie", lambda *_: False)
        run = fit(tmp_path / "run", {"anchor": pretrained(str(folder), train="lora", lora_rank=2)}, "en:de")
    assert torch.equal(opened(run).models["anchor"].net.lm_head.weight, stale)
    couple.export(run, tmp_path / "export", format="transformers")
    assert torch.equal(load(tmp_path / "export")[0].lm_head.weight, stale)
