"""`couple export` on a run that really translates."""

import errno
import json
import re
import shutil
import sys

import pytest
import transformers
from huggingface_hub import ModelCard

from couple import load
from couple.runs.run import Run
from tests import tiny
from tests.commands import SAMPLES, TINY, couple, events, sample, train
from tests.shipping import altered, card, exported, lines, run_snippet, trained

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def exports(sample_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    arguments = {
        "pack": ["pack"],
        "transformers": ["transformers"],
        "ctranslate2": ["ctranslate2"],
        "coupled": ["ctranslate2", "--route", "czech:anchor"],
        "int8": ["ctranslate2", "--route", "czech:anchor", "--int8"],
    }
    # Other tests may have recorded scores in the shared run.
    run = shutil.copytree(sample_run, folder / "run", ignore=shutil.ignore_patterns("evaluations"))
    return {name: exported(run, folder / name, *rest) for name, rest in arguments.items()}


@pytest.fixture(scope="module")
def original(sample_run):
    return load(sample_run)


@pytest.mark.parametrize(
    ("name", "source", "target", "least"),
    [
        ("pack", "cs", "fr", 40),
        ("transformers", "en", "fr", 40),
        ("ctranslate2", "de", "en", 40),
        ("coupled", "cs", "en", 40),
        ("int8", "cs", "en", 34),
    ],
)
def test_an_export_translates_as_its_run(exports, original, name, source, target, least):
    texts = lines(source, 40)
    for beams in (1, 4):
        arguments = ("--from", source, "--to", target, "--beams", beams)
        outputs = couple("translate", exports[name], *arguments, stdin="\n".join(texts)).out.splitlines()
        expected = original.translate(texts, source, target, beams=beams)
        # The two engines end a beam search by slightly different rules.
        slack = 2 * (beams > 1 and name in ("ctranslate2", "coupled"))
        assert sum(a == b for a, b in zip(outputs, expected, strict=True)) >= least - slack


@pytest.mark.parametrize(
    ("name", "direction", "changed"),
    [
        ("pack", "cs:en", False),
        ("transformers", "en:de", False),
        ("transformers", "en:fr", True),
        ("ctranslate2", "en:de", False),
        ("ctranslate2", "en:fr", True),
        ("int8", "cs:fr", True),
    ],
)
def test_the_cards_code_translates(exports, name, direction, changed):
    source, target = direction.split(":")
    [text] = lines(source, 1)
    printed = run_snippet(exports[name], text, direction if changed else None)
    assert [printed] == load(exports[name]).translate([text], source, target)


def test_a_bare_generate_translates_the_cards_example(exports, original):
    tokenizer = transformers.AutoTokenizer.from_pretrained(exports["transformers"])
    net = transformers.AutoModelForSeq2SeqLM.from_pretrained(exports["transformers"])
    outputs = net.generate(**tokenizer(lines("en", 12), padding=True, return_tensors="pt"))
    expected = original.translate(lines("en", 12), "en", "de", beams=1)
    assert tokenizer.batch_decode(outputs, skip_special_tokens=True) == expected


def test_int8_is_smaller(exports):
    sizes = {name: (exports[name] / "model.bin").stat().st_size for name in ("coupled", "int8")}
    positions = 1024 * (48 + 64) * 4
    assert sizes["int8"] - positions < 0.35 * (sizes["coupled"] - positions)


def test_a_card_states_languages_and_the_validation_of_its_own_route(exports, sample_run):
    step = int(Run(sample_run).best().name.removeprefix("step-"))
    [event] = [event for event in events(sample_run, "validation") if event["step"] == step]
    text = card(exports["coupled"])
    assert ModelCard(text).data.language == ["cs", "de", "en", "fr"]
    assert "| czech | Czech (cs) | - |" in text
    assert "| en:de |" not in text
    assert f"| cs:en | validation | 60 | 1 | - | {event['directions']['cs:en']['chrf++']:.1f} |" in text
    assert "nc:6|nw:2" in text


def test_a_card_states_the_scores_of_the_exported_weights(sample_run, exports, tmp_path):
    run = shutil.copytree(sample_run, tmp_path / "run", ignore=shutil.ignore_patterns("evaluations"))
    arguments = (SAMPLES / "test.cs", SAMPLES / "test.en", "--directions", "cs:en", "--beams", 1, "--json")
    report, again = (json.loads(couple("evaluate", one, *arguments).out) for one in (run, exports["coupled"]))
    scores = report["directions"]["cs:en"]
    assert again["directions"]["cs:en"]["chrf++"] == scores["chrf++"]

    text = card(exported(run, tmp_path / "best", "pack"))
    assert f"| 100 | 1 | {scores['bleu']:.1f} | {scores['chrf++']:.1f} |" in text
    # The sample has no names and no numbers in digits.
    assert f"| {scores['chrf++']:.1f} | - | - | {scores['loops']} |" in text
    assert "| chrF++ | names kept | numbers kept | loops |" in text
    assert all(signature in text for signature in report["signatures"].values())
    assert str(SAMPLES) not in text
    other = next(path for path in run.glob("checkpoints/*") if path != Run(run).best())
    assert "test.cs" not in card(exported(other, tmp_path / "other", "pack"))


@pytest.mark.parametrize(
    ("family", "stated", "expected", "warns"),
    [
        ("nllb", None, "has the licence cc-by-nc-4.0. It allows non-commercial use only", True),
        ("t5", "---\nlicense: apache-2.0\n---\n", "has the licence apache-2.0.\n", False),
        ("t5", "---\n: [\n---\n", "states no licence", False),
    ],
)
def test_a_card_states_the_anchors_licence(family, stated, expected, warns, tmp_path):
    anchor = shutil.copytree(tiny.folder(family), tmp_path / "base")
    if stated:
        (anchor / "README.md").write_text(stated)
    model = {"from": str(anchor), "reads": ["en"], "writes": ["de"], "train": "lora"}
    run = trained(tmp_path / "run", {"anchor": model}, ["en:de"])
    result = couple("export", run, "--output", tmp_path / "pack", "--format", "pack")
    assert f"The anchor, base, {expected}" in card(tmp_path / "pack")
    assert ("non-commercial" in result.err) == warns
    assert ModelCard(card(tmp_path / "pack")).data.license is None


def test_a_card_credits_each_corpus_and_states_only_a_licence_that_all_share(tmp_path):
    anchor = shutil.copytree(tiny.folder("t5"), tmp_path / "base")
    (anchor / "README.md").write_text("---\nlicense: apache-2.0\n---\n")
    model = {"from": str(anchor), "reads": ["en"], "writes": ["de"], "train": "lora"}
    run = trained(tmp_path / "run", {"anchor": model}, ["en:de"])

    def stated(name, *settings):
        """The finished run is trained again, which only changes what it says of its corpus."""
        couple("train", "--coupling", run.with_suffix(".json"), "--output", run, *settings)
        return ModelCard(card(exported(run, tmp_path / name, "pack"))).data.license

    assert stated("same", "--set=data.train.0.license=Apache 2.0") == "apache-2.0"
    assert stated("other", "--set=data.train.0.license=cc-by-sa-4.0") is None
    assert stated("kept", "--set=data.train.0.credit=A | club") is None
    row = "| train.en + train.de | cc-by-sa-4.0 | A \\| club |"
    assert row in card(tmp_path / "kept")

    # A pack passes its facts on, to an export and to a run that builds on it.
    assert row in card(exported(tmp_path / "kept", tmp_path / "again", "pack"))
    models = {"anchor": {"from": {"run": str(tmp_path / "kept"), "model": "anchor"}, "train": "lora"}}
    later = trained(tmp_path / "later", models, ["en:de"])
    assert row in card(exported(later, tmp_path / "later-pack", "pack"))
    (tmp_path / "kept/provenance.json").unlink()
    assert "kept learned, from data that is not known" in card(exported(later, tmp_path / "lost", "pack"))


def test_a_card_says_which_direction_is_not_usable(tmp_path):
    data = {"train": [sample("train", "en", "de", limit=24)], "valid": [sample("valid", "en", "de", limit=4)]}
    train(tmp_path / "run", {"models": {"anchor": {"new": TINY}}, "data": data, "training": {"steps": 1}})
    text = card(exported(tmp_path / "run", tmp_path / "pack", "pack"))
    assert "**en:de is not usable yet" in text
    assert re.search(r"\| en:de \| validation \| 4 .* \| \d \|$", text, re.M)
    assert "**en:de is not usable yet" in card(exported(tmp_path / "pack", tmp_path / "again", "pack"))


@pytest.fixture(scope="module")
def layered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layered")
    odd = altered("bart", folder / "odd", activation_function="mish")
    models = {
        "anchor": {"new": TINY, "languages": ["en"]},
        "deep": {"new": TINY, "languages": ["cs"], "bridge": {"layers": 1}},
        "odd": {"from": str(odd), "languages": ["de"]},
    }
    return trained(folder / "run", models, ["en:cs", "en:de"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("transformers", "Use --format pack"),
        ("transformers --route anchor:odd", "Use --format pack or --format ctranslate2."),
        ("transformers --route anchor:deep", "Use --format pack."),
        (
            "ctranslate2",
            "Give --route with one of: anchor:odd. Or name the direction, as in --from en --to de.",
        ),
        ("ctranslate2 --route anchor:deep", 'a bridge of "deep" that has layers'),
        ("ctranslate2 --route anchor:odd", 'cannot hold "odd": it has no activation "mish"'),
        ("ctranslate2 --route deep:anchor", "translates nothing"),
        ("pack --route anchor:dep", '"deep"'),
        ("pack --int8", "--format ctranslate2"),
        ("pack --model nobody=x", "nobody"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_nothing(layered, arguments, message, tmp_path):
    result = couple("export", layered, "--output", tmp_path / "out", "--format", *arguments.split(), status=2)
    assert message in result.err
    assert not list(tmp_path.iterdir())


def test_a_pack_of_one_route_leaves_the_other_models_out(layered, tmp_path):
    pack = exported(layered, tmp_path / "pack", "pack", "--route", "anchor:deep")
    assert list(json.loads((pack / "system.json").read_text())["models"]) == ["anchor", "deep"]
    ours, theirs = (load(one).translate(lines("en", 2), "en", "cs", beams=1) for one in (pack, layered))
    assert ours == theirs


def test_the_routes_that_a_default_leaves_out_are_said(sample_run, tmp_path):
    result = couple("export", sample_run, "--output", tmp_path, "--format", "transformers")
    assert "It leaves out anchor:czech, czech:anchor" in result.err


def test_a_missing_extra_is_named(sample_run, exports, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    for arguments in (
        ("export", sample_run, "--output", tmp_path, "--format", "ctranslate2"),
        ("translate", exports["int8"], "--from", "cs", "--to", "en"),
    ):
        assert "pip install 'ctranslate2==4.9.*'" in couple(*arguments, status=2).err


def test_an_export_replaces_nothing(sample_run, tmp_path, monkeypatch):
    (tmp_path / "notes").write_text("mine")
    for output in (tmp_path, tmp_path / "notes"):
        assert "is taken" in couple("export", sample_run, "--output", output, status=2).err
    assert "Cannot write" in couple("export", sample_run, "--output", tmp_path / "notes/x", status=2).err

    def arrive_meanwhile(_):
        (tmp_path / "late").mkdir()
        (tmp_path / "late" / "notes").write_text("mine")

    monkeypatch.setattr("couple.exports.export.seal", arrive_meanwhile)
    couple("export", sample_run, "--output", tmp_path / "late", status=2)
    assert {path.name for path in tmp_path.rglob("*")} == {"notes", "late"}
    assert [path.read_text() for path in tmp_path.rglob("notes")] == ["mine", "mine"]


def test_a_full_disk_leaves_no_half_export(sample_run, tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("couple.exports.export.seal", fail)
    assert "No space left" in couple("export", sample_run, "--output", tmp_path / "out", status=2).err
    assert not list(tmp_path.iterdir())


def test_an_export_of_one_route_says_what_it_cannot_do(exports, tmp_path):
    def error(*arguments):
        return couple("translate", *arguments, "--to", "en", stdin="a", status=2).err

    assert "only the route czech:anchor, which does not read de" in error(exports["int8"], "--from", "de")
    assert "refers to no model" in error(exports["int8"], "--from", "cs", "--model", "anchor=x")
    assert "Give the run" in couple("export", exports["int8"], "--output", tmp_path, status=2).err


@pytest.mark.parametrize(
    ("name", "weights"),
    [("pack", "weights.safetensors"), ("transformers", "model.safetensors"), ("ctranslate2", "model.bin")],
)
def test_a_card_may_be_edited_but_weights_may_not(exports, name, weights, tmp_path):
    folder = shutil.copytree(exports[name], tmp_path / "copy")
    for editable in ("README.md", "generation_config.json"):
        (folder / editable).write_text("{}")
    arguments = ("translate", folder, "--from", "en", "--to", "de")
    assert couple(*arguments, stdin=lines("en")[0]).out.strip()
    (folder / weights).write_bytes((folder / weights).read_bytes()[:-100])
    assert f"{weights} does not match" in couple(*arguments, status=2).err
