"""Copy labels from the corpus to the exports, on synthetic sentences with made-up names."""

import random
import string
from contextlib import nullcontext
from functools import partial

import pytest

import couple
from couple.prepare import copy_labels
from couple.translate.names import names_on
from langbins.directions import Direction
from tests.shipping import exported, run_snippet
from tests.systems import NEW, derived, earlier, new, opened, prepared, pretrained

FRAMES = [
    ("we met {name} on day {number}", "ngomhla {number} sibone u{name}"),
    ("{name} has {number} cows", "u{name} unezinkomo ezi {number}"),
    ("the Chief greets {name}", "inkosi ibingelela u{name}"),
]
CYRILLIC = str.maketrans(
    string.ascii_letters, "".join(map(chr, [*range(0x430, 0x44A), *range(0x410, 0x42A)]))
)


def corpus(folder, rows=600):
    chance, sides = random.Random(0), {"en": [], "zu": [], "qaa": []}
    for _ in range(rows):
        name = "".join(chance.choices("abdeiklmnotu", k=chance.randint(4, 7))).title()
        number = chance.randint(1, 555)
        english, zulu = (each.format(name=name, number=number) for each in chance.choice(FRAMES))
        for lines, line in zip(sides.values(), (english, zulu, zulu.translate(CYRILLIC)), strict=True):
            lines.append(line)
    for language, lines in sides.items():
        (folder / f"train.{language}").write_text("\n".join(lines), encoding="utf-8")
    return {"files": {language: str(folder / f"train.{language}") for language in sides}}


def spec(folder, models, directions, **training):
    return {
        "models": models,
        "data": {"train": [corpus(folder)], "directions": directions},
        "training": training,
    }


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copying")
    models = {
        "anchor": {"new": NEW | {"width": 48, "vocab_size": 250}, "languages": ["en", "zu"], "dropout": 0}
    }
    settings = {"steps": 200, "tokens_per_step": 256, "lr": 0.01, "stand_ins": 0, "save_steps": 200}
    return couple.fit(spec(folder, models, ["en:zu", "zu:en"], **settings), folder / "run", device="cpu")


@pytest.mark.slow
def test_names_and_numbers_that_training_never_saw_are_copied_both_ways(run):
    translator = couple.load(run)
    english, zulu = (
        [each.format(name="Wyzqx", number="90,876") for each in side] for side in zip(*FRAMES, strict=True)
    )
    assert translator.translate(english, "en", "zu", protect=False) == zulu
    assert translator.translate(zulu, "zu", "en", protect=False) == english


@pytest.mark.slow
def test_they_are_copied_between_added_languages_also_where_one_has_few_rows(run, tmp_path):
    chance, rows = random.Random(1), ["en\tqab\tqac\tqad"]
    frames = [
        "{name} has {number} cows",
        "{name} ana {number} sapi",
        "{name} boga {number} ekor",
        "{name} {number}",
    ]
    for index in range(200):
        name = "".join(chance.choices("abdeiklmnotu", k=chance.randint(4, 7))).title()
        number = chance.randint(1, 555)
        texts = [each.format(name=name, number=number) for each in frames]
        rows.append("\t".join([*texts[:3], texts[3] if index < 10 else ""]))
    (data := tmp_path / "family.tsv").write_text("\n".join(rows), encoding="utf-8")
    (valid := tmp_path / "valid.tsv").write_text(f"{rows[0]}\n{rows[1]}", encoding="utf-8")

    def add(model, language, steps, **options):
        given = {
            "steps": steps,
            "tokens_per_step": 192,
            "stand_ins": 0,
            "valid_steps": steps,
            "save_steps": steps,
        }
        settings = {f"training.{key}": value for key, value in given.items()} | {"data.clean.mends": None}
        return couple.add_language(
            model,
            language,
            data,
            tmp_path / language,
            valid=valid,
            effort="quick",
            settings=settings,
            **options,
        )

    family = add(run, "qab,qac", 80)
    first, second = (each.format(name="Wyzqx", number="90,876") for each in frames[1:3])
    translate = partial(couple.load(family).translate, protect=False)
    outputs = [*translate([first], "qab", "qac"), *translate([second], "qac", "qab")]
    # No vocabulary has these letters or the comma, so only a label can carry them.
    assert [output.split()[::2] for output in outputs] == [["Wyzqx", "90,876"]] * 2
    # Ten rows would not teach the labels, but the relative knows them.
    further = opened(add(family, "qad", 2, like="qac", stop_after=1).run)
    assert [script(further, one) for one in ("qab:qad", "qad:qac")] == ["Latn"] * 2


@pytest.mark.parametrize("format", ["transformers", "ctranslate2"])
def test_an_export_and_its_cards_code_copy_too(run, tmp_path, format):
    folder = exported(run, tmp_path / "export", format)
    assert couple.load(folder).translate(["Wombat has 77 cows"], "en", "zu") == ["uWombat unezinkomo ezi 77"]
    assert run_snippet(folder, "Wombat has 77 cows") == "uWombat unezinkomo ezi 77"


def script(system, direction):
    direction = Direction(*direction.split(":"))
    return system.router.framing(direction, system.router.route_for(direction)).label_script


def carries(system, direction, word):
    direction = Direction(*direction.split(":"))
    framing = system.router.framing(direction, system.router.route_for(direction))
    is_carried = names_on(framing, system.router, nullcontext()).is_carried
    return is_carried and is_carried(word)


def test_which_routes_carry_a_lost_name(tmp_path, monkeypatch):
    models = {"anchor": pretrained("nllb", languages=["en", "de"]), "zu": derived("zu"), "qaa": new("qaa")}
    models["qaa"]["new"] = NEW | {"vocab_size": 250}
    system = prepared(spec(tmp_path, models, ["en:zu", "zu:en", "en:qaa"])).system
    assert system.router.manifest.history("zu").translated_stems == {"en:zu": ["chief"], "zu:en": []}
    assert [carries(system, "en:zu", word) for word in ("Windhoek", "Chief")] == [True, False]
    # These have a pretrained decoder, another script, and no data.
    assert [carries(system, one, "Windhoek") for one in ("zu:en", "en:qaa", "de:zu")] == [None] * 3
    monkeypatch.setattr(copy_labels, "_MOST_LISTED_ROWS", 500)
    del models["qaa"]
    assert carries(prepared(spec(tmp_path, models, ["en:zu"])).system, "en:zu", "Windhoek") is None


@pytest.mark.slow
def test_a_later_run_adds_to_the_words_that_are_no_names(run, tmp_path):
    (data := tmp_path / "more.tsv").write_text("en\tzu\nwe met on Monday\tsibone ngomsombuluko\n")
    later = {"models": {"anchor": earlier(run, "anchor", train="all")}, "data": {"train": [str(data)]}}
    history = prepared(later).system.router.manifest.history("anchor")
    assert history.translated_stems["en:zu"] == ["chief", "monday"]


def test_which_routes_take_labels_and_for_which_script(tmp_path):
    models = {"anchor": pretrained("nllb", languages=["en", "de"]), "zu": derived("zu"), "qaa": new("qaa")}
    models["qaa"]["new"] = NEW | {"vocab_size": 250}
    system = prepared(spec(tmp_path, models, ["en:zu", "zu:en", "en:qaa"])).system
    found = {
        one: script(system, one) for one in ("en:zu", "zu:en", "en:qaa", "zu:qaa", "de:zu", "en:de", "zu:zu")
    }
    assert found == {
        "en:zu": "Latn",
        "zu:en": "Latn",
        # Latin names get no label here, and so are transliterated.
        "en:qaa": "Cyrl",
        "zu:qaa": "Cyrl",
        "de:zu": "",
        "en:de": None,
        "zu:zu": None,
    }
    assert not system.router.tokenizers["zu"].target.lost(string.digits + string.ascii_uppercase)


def test_labels_can_be_turned_off_and_a_later_run_keeps_those_of_an_earlier(run, tmp_path):
    system = prepared(spec(tmp_path, {"anchor": new("en", "zu")}, ["en:zu"], copy_labels=False)).system
    assert script(system, "en:zu") is None
    models = {"anchor": earlier(run, "anchor", train="all")}
    assert script(prepared(spec(tmp_path, models, ["en:zu"])).system, "en:zu") == "Latn"


@pytest.mark.parametrize("kind", [{"derive": {"from": "anchor"}}, {"new": NEW | {"vocab_size": 250}}])
def test_a_model_cannot_leave_a_word_of_a_language_that_it_only_reads_untranslated(tmp_path, kind):
    models = {
        "anchor": pretrained("nllb", languages=["de"]),
        "en": kind | {"reads": ["zu"], "writes": ["en"]},
    }
    model = prepared(spec(tmp_path, models, ["zu:en"])).system.models["en"]
    banned = set(model.config.control.banned)

    def ids(text):
        return set(model.tokenizer.encode(text, add_special_tokens=False))

    assert all(ids(word) <= banned for word in ("ngomhla", "sibone", "inkosi"))
    assert not banned & ids((tmp_path / "train.en").read_text().replace("\n", " ") + " Z1 Y12 X3 Q")
