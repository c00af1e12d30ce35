"""Runs the commands of docs/recipes.md on tiny models. The sample's Czech stands in for Livonian."""

import csv
import json
import re
import shlex
from pathlib import Path

import pytest

from tests import tiny
from tests.commands import couple, events
from tests.couple.adding.additions import SHORT, lines

pytestmark = pytest.mark.slow

PAGE = (Path(__file__).parents[1] / "docs/recipes.md").read_text(encoding="utf-8")
MODELS = {"facebook/nllb-200-distilled-600M": "nllb", "Helsinki-NLP/opus-mt-en-de": "marian"}
MODELS |= {"google-t5/t5-small": "t5", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "bert"}
MODELS |= {"HuggingFaceTB/SmolLM2-135M-Instruct": "llama_chat"}
PAIRS = list(dict(zip(lines("en", 120), lines("cs", 120), strict=True)).items())


@pytest.fixture(autouse=True)
def _setting(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A random model writes up to its length cap, which makes the check of old directions slow.
    monkeypatch.setattr("couple.adding.result._SENTENCES", 1)
    monkeypatch.setattr("couple.adding.result._DIRECTIONS", 1)


def recipe(title):
    """Saves the specs of a recipe, and returns its commands."""
    text = PAGE.split(f"\n## {title}\n")[1].split("\n## ")[0]
    for name, family in MODELS.items():
        text = text.replace(name, tiny.folder(family).as_posix()) if name in text else text
    for name, spec in re.findall(r"Save this as `(\S+)`:\s+```json\n(.+?)```", text, re.DOTALL):
        Path(name).write_text(spec, encoding="utf-8")
    return [shlex.split(line) for line in re.findall(r"^couple (.+)", text, re.MULTILINE)]


def write(name, *rows):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def read(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def audit(run):
    return json.loads(Path(run, "audit.json").read_bytes())


def weights(run):
    return max(Path(run).glob("checkpoints/*/weights.safetensors")).read_bytes()


def test_from_two_documents_to_a_better_model():
    align, check, add, draft, improve = recipe("From two documents to a better model")
    booklet, later = PAIRS[:80], PAIRS[80:86]
    untranslated = booklet[50][0]
    translated = booklet[:20] + booklet[21:]
    for name, sentences in {"en": dict(booklet).keys(), "liv": dict(translated).values()}.items():
        Path(f"booklet.{name}.md").write_text("\n\n".join(sentences) + "\n", encoding="utf-8")

    couple(*align)
    rows = read("pairs.csv")
    assert [(row["en"], row["liv"]) for row in rows if row["score"]] == translated
    assert [row["en"] for row in rows if not row["score"]] == [booklet[20][0]]

    spoiled = [row | {"liv": untranslated} if row["en"] == untranslated else row for row in rows]
    write("pairs.csv", rows[0], *(row.values() for row in spoiled))
    couple(*check)
    assert ("52", "untranslated") in [(row["line"], row["reason"]) for row in read("suspects.csv")]
    write("pairs.csv", rows[0], *(row.values() for row in rows))

    assert "The old directions are unchanged" in couple(*add, *SHORT).out
    write("todo.csv", ["en"], *([english] for english, _ in later))
    couple(*draft)
    drafts = read("drafts.csv")
    assert [row["en"] for row in drafts] == list(dict(later))
    assert all(row["liv"] and row["liv status"].startswith("machine") for row in drafts)

    drafts[0]["liv status"] = "ok"
    drafts[1]["liv"], drafts[2]["liv"] = later[1][1], later[2][1]
    write("drafts.csv", drafts[0], *(row.values() for row in drafts))
    held_out = Path("runs/booklet/inputs/valid.jsonl").read_text(encoding="utf-8")
    trained = [english for english, _ in translated if english not in held_out]
    write("fixes.csv", ["en", "liv"], *zip(trained[:2], dict(PAIRS[90:92]).values(), strict=True))
    # An untrained model's draft may have any length.
    couple(*improve, *SHORT, "--set=data.clean.max_ratio=false")

    before, after = audit("runs/booklet"), audit("runs/booklet-2")
    assert [each["rows"] for each in before["bins"]] == [len(trained)] * 2
    # Three reviewed drafts join, three others do not, and the fixes add no row.
    assert [each["rows"] for each in after["bins"]] == [len(trained) + 3] * 2
    replaced = [drop for drop in after["drops"] if drop["reason"] == "replaced by a correction"]
    assert trained[0] in str(replaced)


def test_add_improve_translate_and_reproduce():
    for name, pairs in {"sentences": PAIRS[:30], "more": PAIRS[30:36], "test": PAIRS[40:41]}.items():
        write(f"{name}.csv", ["en", "liv"], *pairs)
    for title in ("Add a language", "Improve it"):
        train, evaluate = recipe(title)
        couple(*train, *SHORT)
        assert "en:liv" in couple(*evaluate).out

    Path("guide.md").write_text("# The dog\n\nIt sleeps [here](https://example.org).\n", encoding="utf-8")
    couple(*recipe("Translate documents")[0])
    guide = Path("guide.liv.md").read_text(encoding="utf-8")
    assert guide.startswith("# ") and "](https://example.org)" in guide and "It sleeps" not in guide

    couple(*recipe("Reproduce a run")[0])
    assert weights("runs/again") == weights("runs/liv") != weights("runs/liv-2")


def test_add_a_family():
    columns = {"en": "en", "liv": "cs", "vot": "de", "izh": "fr"}
    rows = list(zip(*(lines(code, 21) for code in columns.values()), strict=True))
    write("finnic.csv", ["en", "liv", "vot"], *(row[:3] for row in rows))
    write("ingrian.csv", ["en", "izh"], *(row[::3] for row in rows))
    family, further = recipe("Add a family")
    couple(*family, *SHORT, "--stop-after", 1)
    assert {each["direction"] for each in audit("runs/finnic")["bins"]} >= {"en:liv", "vot:en", "liv:vot"}
    assert 'It starts from "family"' in couple(*further, *SHORT, "--stop-after", 1).err


def test_read_languages_without_data():
    for name, count in (("train.en", 24), ("train.de", 24), ("news.cs", 1)):
        Path(name).write_text("\n".join(lines(name[-2:], count)), encoding="utf-8")
    add, translate = recipe("Read languages without data")
    couple(*add, *SHORT)
    translated = couple(*translate)
    assert translated.out.strip()
    assert "cs:de is zero-shot" in translated.err


def test_let_a_language_model_write():
    for name, count in (("train.en", 24), ("train.de", 24), ("news.cs", 1)):
        Path(name).write_text("\n".join(lines(name[-2:], count)), encoding="utf-8")
    add, translate = recipe("Let a language model write")
    couple(*add, *SHORT)
    assert [(each["direction"], each["route"]) for each in audit("runs/lm")["bins"]] == [
        ("de:en", "reader:anchor")
    ]
    assert b"lora_B" in weights("runs/lm")
    translated = couple(*translate)
    assert translated.out.strip() and "cs:en is zero-shot" in translated.err
    further = (
        "add-language",
        "runs/lm",
        "--language",
        "fr",
        "--data",
        "train.en",
        "train.de",
        "--output",
        "more",
    )
    assert "Give --reader" in " ".join(couple(*further, status=2).err.split())


def test_couple_two_pretrained_models():
    pairs = list(zip(tiny.SENTENCES["cs"], tiny.SENTENCES["de"], strict=True))
    write("et-de.csv", ["et", "de"], *pairs[2:])
    write("et-de.valid.csv", ["et", "de"], *pairs[:2])
    couple(*recipe("Couple two pretrained models")[0], *SHORT)
    assert {route for event in events(Path("runs/pair")) for route in event["routes"]} == {"anchor:german"}
