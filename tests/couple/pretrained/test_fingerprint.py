"""A model's config and tokenizer are part of what a run refers to."""

import json
import shutil
from pathlib import Path

import pytest
import transformers

import couple
from couple.pretrained.files import ModelFiles
from couple.pretrained.source import Source
from couple.runs import checkpoint
from couple.runs.run import Run
from tests import tiny
from tests.systems import TEXTS, derived, earlier, fit, opened, pretrained, untrained

LINES = [TEXTS["en"][0][:12]]


def edited(path, change):
    content = json.loads(Path(path).read_bytes())
    change(content)
    Path(path).write_text(json.dumps(content))


def other_activation(config):
    config["activation_function"] = "gelu"


def pinned(folder):
    """Its source, as a run would have stored it."""
    source = Source(name=str(folder))
    return source.model_copy(update={"fingerprint": ModelFiles.published(source).fingerprint()})


@pytest.fixture
def base(tmp_path):
    return shutil.copytree(tiny.folder("nllb"), tmp_path / "base")


def trained(base, name="run"):
    return fit(
        base.parent / name, {"anchor": pretrained(str(base)), "liv": derived("liv")}, "en:liv", steps=1
    )


def without_fingerprint(run):
    """As format 1 has it."""
    folder = Run(run).best()
    edited(folder / "system.json", lambda stored: stored["models"]["anchor"]["source"].pop("fingerprint"))
    (folder / "checksums.json").unlink()
    checkpoint.seal(folder)
    return run


@pytest.mark.parametrize("family", ["nllb", "m2m100", "marian", "t5", "byt5", "qwen3", "gemma3", "t5gemma"])
def test_a_copy_that_is_saved_again_is_the_same_model(family, tmp_path):
    for kind in (transformers.AutoConfig, transformers.AutoTokenizer):
        kind.from_pretrained(tiny.folder(family)).save_pretrained(tmp_path)
    edited(tmp_path / "config.json", lambda config: config.update(max_length=9, dtype="float16"))
    source = pinned(tiny.folder(family))
    assert ModelFiles.published(source.at(str(tmp_path))).digest != source.fingerprint.files


@pytest.mark.parametrize(
    ("file", "change", "part"),
    [
        ("config.json", other_activation, "config"),
        ("tokenizer.json", lambda state: state["model"]["merges"].pop(), "tokenizer"),
        ("tokenizer.json", lambda state: state["added_tokens"][-1].update(content="xxx_Latn"), "tokenizer"),
    ],
)
def test_an_edit_is_named(base, file, change, part):
    source = pinned(base)
    edited(base / file, change)
    with pytest.raises(couple.InputError, match=f"trained with another {part}\\. Restore"):
        ModelFiles.published(source)


def test_another_sentencepiece_model_is_named(tmp_path):
    source = pinned(folder := shutil.copytree(tiny.folder("marian"), tmp_path / "marian"))
    shutil.copy(folder / "source.spm", folder / "target.spm")
    with pytest.raises(couple.InputError, match="another tokenizer"):
        ModelFiles.published(source)


def test_the_same_files_pass_whatever_a_later_release_loads_them_as(base):
    source = pinned(base)
    then = source.fingerprint.model_copy(update={"config": "other", "tokenizer": "other"})
    assert ModelFiles.published(source.model_copy(update={"fingerprint": then})).digest == then.files


@pytest.mark.slow
def test_a_run_refuses_an_edited_model_wherever_it_lies(base, tmp_path):
    run = trained(base)
    edited(shutil.copytree(base, tmp_path / "edited") / "config.json", other_activation)
    other, moved = trained(tmp_path / "edited", "other"), {"anchor": tmp_path / "edited"}
    for call in (
        lambda: couple.load(run, models=moved),
        lambda: couple.load(run, models=moved, engine="ctranslate2"),
        lambda: couple.fit(tmp_path / "run/coupling.json", run, models=moved, settings={"training.steps": 2}),
    ):
        with pytest.raises(couple.InputError, match="another config"):
            call()
    with pytest.raises(couple.InputError, match="another anchor"):
        opened(run, other)
    with pytest.raises(couple.InputError, match="another anchor"):
        untrained({"anchor": pretrained(str(base)), "liv": earlier(other, "liv", train="all")}, "en:liv")


@pytest.mark.slow
def test_a_run_without_a_fingerprint_combines_with_a_new_one_and_is_then_checked(base):
    old, new = without_fingerprint(trained(base, "old")), trained(base, "new")
    assert list(opened(old, new).models) == ["anchor", "liv"]
    edited(base / "config.json", other_activation)
    with pytest.raises(couple.InputError, match="another config"):
        opened(old, new)


@pytest.mark.slow
def test_without_a_fingerprint_the_caches_follow_the_files(base, tmp_path):
    run, original = without_fingerprint(trained(base)), (base / "config.json").read_bytes()
    (tmp_path / "test.jsonl").write_text('{"en": "The dog", "de": "Der Hund"}')

    def results():
        couple.evaluate(run, tmp_path / "test.jsonl", directions="en:de", beams=1)
        converted = couple.load(run, engine="ctranslate2", cache=tmp_path / "cache")
        return converted.translations(LINES, "en", "de", beams=1), len(list(run.glob("evaluations/*.txt")))

    edited(base / "config.json", other_activation)
    wrong, kept = results()
    (base / "config.json").write_bytes(original)
    right, kept_later = results()
    assert right != wrong
    assert (kept, kept_later) == (1, 2)
