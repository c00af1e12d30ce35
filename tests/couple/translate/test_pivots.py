"""Translation through a third language. The reference is two separate translations."""

import json
import shutil
from functools import cache
from itertools import permutations

import pytest
import requests

from couple import InputError, load
from couple.models.build.system import plain_system
from couple.models.routing import Router
from couple.spec.schema import ModelSpec
from couple.translate.pivots import Planner
from couple.translate.translator import Translator
from langbins.directions import Direction
from tests import tiny
from tests.commands import couple
from tests.couple.translate.test_translator import Echo
from tests.serving import serving, translate, upload
from tests.shipping import exported, lines

CS_DE = Direction("cs", "de")


@cache
def router(direction, trained=False):
    model = ModelSpec.model_validate({"from": str(tiny.folder("m2m100"))})
    found = plain_system(model, *([side] for side in direction.split(":"))).router
    found.manifest.trained |= {direction: [f"{found.anchor}:{found.anchor}"]} if trained else {}
    return found


def echoing(first=lambda text: text, second=lambda text: text):
    """Returns a translator of cs:en and en:de, whose engines apply a function to the text."""

    def leg(direction, change):
        [codec] = [each.source for each in router(direction).tokenizers.values()]
        return Translator(
            router(direction), Echo(change=lambda ids: codec.encode([change(codec.decode(ids))])[0])
        )

    return Translator.of_several({"a": leg("cs:en", first), "b": leg("en:de", second)})


@pytest.mark.parametrize(
    ("directions", "middle"),
    [
        ("cs:fr fr:de cs:en en:de", "en"),
        ("cs:fr fr:de cs:et et:de cs:en", "et"),
        ("cs:fr! fr:de cs:en en:de", "fr"),
        ("cs:en! en:de! cs:de", None),
    ],
)
def test_the_choice_ignores_the_order_of_the_runs(directions, middle):
    routers = [(each, router(each.rstrip("!"), "!" in each)) for each in directions.split()]
    assert {Planner(dict(order)).pivots.get(CS_DE) for order in permutations(routers)} == {middle}


def test_there_is_no_third_leg_and_no_round_trip():
    planner = Planner({each: router(each) for each in ("cs:en", "en:cs", "en:fr", "fr:de")})
    assert planner.pivots == {("cs", "fr"): "en", ("en", "de"): "fr"}
    assert not planner.serves(Direction("cs", "cs"))
    with pytest.raises(InputError, match=r'through a third language\.\ncs:en: No model writes "de"'):
        planner.legs(CS_DE)


def test_spans_and_glossary_terms_come_through_both_legs():
    translator = echoing(
        lambda text: text.replace("vidí", "sees"), lambda text: text.replace("Gift", "Geschenk")
    )
    texts = ["<b>Pes</b> vidí {0} jed 😀", "Pes vidí Gift", "Dobrý den"]
    found = translator.translations(texts, *CS_DE, glossary={"jed": "Gift", "Dobrý den": "Kein Gift"})
    assert [each.text for each in found] == ["<b>Pes</b> sees {0} Gift 😀", "Pes sees Geschenk", "Kein Gift"]
    assert {each.via for each in found} == {"en"}


def test_the_faults_of_both_legs_are_told_and_a_number_is_followed_to_the_end():
    translator = echoing(lambda text: text.replace("3", "three"), lambda text: text.replace("three", "vier"))
    number, lost = translator.translations(["Pes 3", "Pes ☃"], *CS_DE, protect=False)
    assert (number.text, number.warnings) == ("Pes vier", ["A number changed or vanished: 3"])
    assert any("does not know some characters" in warning for warning in lost.warnings)
    [empty] = echoing(second=lambda _: "").translations(["Pes"], *CS_DE)
    assert (empty.confidence, empty.warnings) == (0, ["The translation is empty."])


def test_confidence_is_the_product_of_both_legs():
    translator, text = echoing(), tiny.SENTENCES["cs"][0]
    first, second, both = (
        translator.translations([text], *each.split(":"))[0] for each in ("cs:en", "en:de", "cs:de")
    )
    assert 0.01 < both.confidence == round(first.confidence * second.confidence, 4) < first.confidence


def test_an_export_and_a_model_give_what_two_translations_give(sample_run, tmp_path):
    export, t5 = (
        exported(sample_run, tmp_path / "cs", "ctranslate2", "--route=czech:anchor"),
        tiny.folder("t5"),
    )
    between = load(export).translate(lines("cs", 2), "cs", "en", beams=1, protect=False)
    twice = load(t5).translations(between, "en", "ro", alternatives=1, beams=1, protect=False)
    assert len({"", *(each.text for each in twice)}) == 3
    (tmp_path / "reference").write_text("\n".join(each.text for each in twice), encoding="utf-8")
    command = ["translate", t5, export, "--from=cs", "--to=ro", "--no-protect"]
    options = ["--beams=1", "--alternatives=1", "--reference", tmp_path / "reference"]
    result = couple(*command, *options, stdin="\n".join(lines("cs", 2)))
    assert f"cs:ro goes through English: cs:en (trained, by {export}), then en:ro (pretrained" in result.err
    assert "chrF++ 100.0" in result.err
    found = [
        (each["text"], each["alternatives"], each["via"]) for each in map(json.loads, result.out.splitlines())
    ]
    assert found == [(each.text, each.alternatives, "en") for each in twice]
    assert "none of the runs refers" in couple(*command, "--model", "nobody=x", status=2).err


def test_a_document_goes_through_the_pivot(tmp_path):
    (tmp_path / "a.md").write_text("# Pes\n")
    translator = echoing(lambda text: f"{text} one", lambda text: f"{text} two")
    report = translator.translate_document(tmp_path / "a.md", tmp_path / "b.md", *CS_DE)
    assert (tmp_path / "b.md").read_text() == "# Pes one two\n"
    assert report.warnings[0].startswith("cs:de goes through English")


def test_a_zero_shot_route_gives_way_only_when_asked(sample_run):
    plain, asked = load(sample_run), load(sample_run, pivot="English")
    assert (plain.planner.pivots, asked.planner.pivots) == ({}, {CS_DE: "en", ("de", "cs"): "en"})
    twice = plain.translate(plain.translate(lines("cs", 20), "cs", "en"), "en", "de")
    assert asked.translate(lines("cs", 20), *CS_DE) == twice != plain.translate(lines("cs", 20), *CS_DE)
    assert (
        "--pivot has no effect" in couple("translate", sample_run, "--from=cs", "--to=fr", "--pivot=en").err
    )


def test_evaluate_scores_a_direction_that_needs_a_pivot(sample_run, tmp_path, monkeypatch):
    monkeypatch.setattr(Router, "anchor_is_tied", lambda _: False)
    run, translator = shutil.copytree(sample_run, tmp_path / "run"), load(sample_run)
    for language in ("cs", "de"):
        (tmp_path / f"test.{language}").write_text("\n".join(lines(language)), encoding="utf-8")
    result = couple("evaluate", run, *tmp_path.glob("test.*"), "--json")
    found = json.loads(result.out)["directions"]["cs:de"]
    assert (found["status"], found["route"]) == ("via en", "czech:anchor then anchor:anchor")
    twice = translator.translate(translator.translate(lines("cs"), "cs", "en"), "en", "de")
    assert (run / found["translations"]).read_text(encoding="utf-8").splitlines() == twice


def test_the_server_offers_the_pivot_and_says_so(browser, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(echoing(lambda text: f"{text} one", lambda text: f"{text} two")) as server:
        listed = requests.get(f"{server.url}/languages").json()
        assert listed[0] == {"code": "cs", "name": "Czech", "targets": ["de", "en"], "via": {"de": "en"}}
        assert translate(server, "Pes", *CS_DE).json() == {"translatedText": "Pes one two", "via": "en"}
        assert translate(server, "Dog").json() == {"translatedText": "Dog two"}
        answer = upload(server, "a.txt", b"Pes\n", *CS_DE).json()
        assert (requests.get(answer["translatedFileUrl"]).text, answer["via"]) == ("Pes one two\n", "en")
        with browser.new_page() as page:
            page.goto(f"{server.url}/#cs:de")
            assert page.locator("#via").inner_text().startswith("Czech is translated into English first")
            page.locator("#target").select_option("en")
            assert page.locator("#via").is_hidden()
