"""A derived model's direction, exported for plain transformers."""

import json

import pytest
import torch
import transformers

import couple as api
from couple.decoding.outputs import length_cap
from langbins.directions import Direction
from tests.commands import couple
from tests.systems import TEXTS, derived, fit, pretrained

pytestmark = pytest.mark.slow


def trained(run, family, directions):
    models = {"anchor": pretrained(family), "liv": derived("liv")}
    return fit(run, models, directions, steps=30, lr=0.03, stand_ins=0)


@pytest.mark.parametrize(
    ("family", "source", "target"),
    [
        ("t5", "en", "liv"),
        ("flan", "liv", "de"),
        ("nllb", "liv", "en"),
        ("nllb", "de", "liv"),
        ("m2m100", "liv", "de"),
        ("mbart50", "de", "liv"),
    ],
)
def test_the_bare_idiom_gives_couple_s_output(tmp_path, family, source, target):
    run, folder = trained(tmp_path / "run", family, f"{source}:{target}"), tmp_path / "export"
    couple("export", run, "--output", folder, "--format", "transformers")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    net = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    translator, line = (
        api.load(run),
        TEXTS[source][14] + (" « 30–35 »" if family == "nllb" and source == "de" else ""),
    )
    framing = translator.framing(Direction(source, target))
    [ids] = framing.encoder.source.encode([line])
    assert tokenizer(line)["input_ids"] == framing.source.around(ids).tolist()

    cap = length_cap(len(ids), translator.router.stretch(framing)) + len(framing.target.prefix)
    with torch.no_grad():
        output = net.generate(**tokenizer(line, return_tensors="pt"), max_length=cap)
    [expected] = translator.translate([line], source, target, beams=1, protect=False)
    assert expected and tokenizer.decode(output[0], skip_special_tokens=True).split() == expected.split()
    assert api.load(folder).translate([line], source, target, beams=1, protect=False) == [expected]


def test_a_direction_is_named_only_where_several_routes_translate(tmp_path):
    run = trained(tmp_path / "run", "nllb", "liv:de de:liv liv:liv")
    command = ["export", run, "--format", "transformers", "--output"]
    said = couple(*command, tmp_path / "none", status=2).err
    assert "--from liv --to de" in said and "liv:liv" not in said
    for name, options in (("both", ["--from", "Livonian", "--to", "de"]), ("one", ["--to", "de"])):
        couple(*command, tmp_path / name, *options)
        assert json.loads((tmp_path / name / "export.json").read_bytes())["route"] == ["liv", "anchor"]
    assert (
        "No model writes" in couple(*command, tmp_path / "none", "--from", "liv", "--to", "vro", status=2).err
    )


def test_the_card_holds_no_terminal_escape(sample_run, tmp_path):
    folder = api.export(sample_run, tmp_path / "a\x1b[31m\u202eb")
    card = (folder / "README.md").read_text(encoding="utf-8")
    assert "a\\x1b" in card and not {"\x1b", "\u202e"} & set(card)
