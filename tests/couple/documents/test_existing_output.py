"""A translation is repeated after a person has corrected its output, and the document has changed."""

import csv
import json
import re
import subprocess

import openpyxl
import polib
import pytest
from lxml import etree

from couple.documents import check_document, translate_document
from langbins.errors import InputError
from tests.couple.documents.test_xliff import version_1, version_2


def units(pattern, texts):
    return "".join(pattern.format(text[:3], text) for text in texts)


DOCUMENTS = {
    "a.po": lambda texts: units('#: {}.c\nmsgid "{}"\nmsgstr ""\n\n', texts),
    "a.xlf": lambda texts: version_1(units('<trans-unit id="{}"><source>{}</source></trans-unit>', texts)),
    "a.xliff": lambda texts: version_2(
        units('<unit id="{}"><segment><source>{}</source></segment></unit>', texts)
    ),
    "a.arb": lambda texts: json.dumps({"@@locale": "en"} | {text[:3]: text for text in texts}, indent=2),
    "a.json": lambda texts: json.dumps({"a": [{"id": f"{len(text)}", "text": text} for text in texts]}),
    "a.csv": lambda texts: "key,en\r\n" + units("k.{},{}\r\n", texts).rstrip(),
    "a.tsv": lambda texts: "".join(f"{len(text)}\t{text}\n" for text in texts),
}
FIRST = ["red car", "old house", "hot black tea"]


@pytest.fixture
def translate(tmp_path):
    def translate(name, texts, target="de", **options):
        path, output, seen = tmp_path / name, tmp_path / f"out.{name}", []
        if texts:
            path.write_bytes(DOCUMENTS[name](texts).encode())
        check_document(path, output, "en", target, **options)
        translate_document(
            path, output, "en", target, lambda new: seen.extend(new) or [*map(str.upper, new)], **options
        )
        return output, seen

    return translate


@pytest.mark.parametrize("name", DOCUMENTS)
def test_corrections_stay_and_only_what_is_missing_is_filled(translate, name):
    output, _ = translate(name, FIRST)
    corrected = output.read_bytes().replace(b"RED CAR", b"Auto").replace(b"HOT BLACK TEA", b"Tee")
    output.write_bytes(corrected)
    assert (translate(name, FIRST)[1], output.read_bytes()) == ([], corrected)

    output.write_bytes(corrected.replace(b"OLD HOUSE", b""))
    assert translate(name, ["new little garden", *FIRST[:2]])[1] in (
        ["new little garden", "old house"],
        ["old house", "new little garden"],
    )
    found = re.findall(r"Auto|Tee|[A-Z]{3} [A-Z ]+[A-Z]", output.read_text())
    assert found == ["Auto", "OLD HOUSE", "Tee", "NEW LITTLE GARDEN"]
    assert not translate(name, ["new little garden", *FIRST[:2]])[1]
    assert output.read_bytes().count(b"\r\n") == 5 * (name == "a.csv")

    translate(name, FIRST, overwrite=True)
    assert "Auto" not in output.read_text()


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_file_that_translates_something_else_is_refused(translate, name):
    output, _ = translate(name, FIRST)
    for content in (output.read_bytes(), b"\x00\xff some other file"):
        output.write_bytes(content)
        with pytest.raises(InputError, match=r"no translation of.*--overwrite"):
            translate(name, ["red car", "a wide river"])
        assert output.read_bytes() == content


@pytest.mark.parametrize("name", ["a.po", "a.xlf", "a.xliff", "a.arb"])
def test_an_output_in_another_language_is_refused_before_any_model_is_needed(translate, tmp_path, name):
    output, _ = translate(name, FIRST, "fr")
    with pytest.raises(InputError, match="translations into 'fr'"):
        check_document(tmp_path / name, output, "en", "de")
    with pytest.raises(InputError, match="'fr'"):
        check_document(output, tmp_path / f"new.{name}", "en", "de")


def test_any_other_existing_file_is_refused(translate, tmp_path):
    (tmp_path / "a.md").write_text("hello")
    output, _ = translate("a.md", None)
    with pytest.raises(InputError, match="--overwrite"):
        translate("a.md", None)
    assert translate("a.md", None, overwrite=True) == (output, ["hello"])


def test_an_obsolete_translation_comes_back_with_its_message(translate):
    output, _ = translate("a.po", FIRST)
    with output.open("a") as file:
        file.write(
            '#, fuzzy\n#~| msgid "x"\n#~ msgid "wet dog"\n#~ msgstr ""\n#~ "Hund"\n'
            '#~ msgid "y"\n#~ msgstr "z"\n'
        )
    assert translate("a.po", [*FIRST, "wet dog", "big cat"])[1] == ["big cat"]
    subprocess.run(["msgfmt", "-o", output.with_suffix(".mo"), output], check=True)
    found = [(entry.msgstr, entry.obsolete) for entry in polib.pofile(str(output))]
    assert found[3:] == [("Hund", False), ("z", True), ("BIG CAT", False)]


@pytest.mark.parametrize("name", ["a.xlf", "a.xliff"])
def test_the_translation_of_a_changed_source_is_kept_in_a_note(translate, name):
    translate(name, FIRST)
    output, seen = translate(name, ["red bus", *FIRST[1:]])
    root = etree.parse(output)
    assert (seen, root.findtext(".//{*}target")) == (["red bus"], "RED BUS")
    assert "RED CAR" in root.findtext(".//{*}note")


def merged_targets(tmp_path, first, second):
    """Translates XLIFF units, given as id and source, lets a person edit every target, and goes on."""
    path, output = tmp_path / "a.xlf", tmp_path / "de.xlf"
    for listed in (first, second):
        unit = '<trans-unit id="{}"><source>{}</source></trans-unit>'
        path.write_text(version_1("".join(unit.format(*each) for each in listed)))
        translate_document(path, output, "en", "de", lambda texts: [f"new {text}" for text in texts])
        if listed is first:
            output.write_text(output.read_text().replace(">new ", ">mine "))
    return [
        (each.get("id"), each.findtext("{*}target")) for each in etree.parse(output).iter("{*}trans-unit")
    ]


def test_translations_follow_their_units_when_ids_shift_or_repeat(tmp_path):
    first = [(1, "cat"), (2, "dog"), (9, "hen"), (9, "owl")]
    second = [(1, "ant"), (2, "cat"), (3, "dog"), *first[2:]]
    found = merged_targets(tmp_path, first, second)
    assert found == [
        ("1", "new ant"),
        ("2", "mine cat"),
        ("9", "mine hen"),
        ("9", "mine owl"),
        ("3", "mine dog"),
    ]


def test_a_source_that_gains_a_placeholder_is_translated_again(tmp_path):
    found = merged_targets(tmp_path, [(1, "cat"), (2, "Hello")], [(1, "cat"), (2, 'Hello <x id="name"/>')])
    assert found == [("1", "mine cat"), ("2", "new Hello ")]
    assert etree.parse(tmp_path / "de.xlf").find(".//{*}target/{*}x").get("id") == "name"


@pytest.mark.parametrize("name", ["a.po", "a.xlf"])
def test_a_documents_translations_into_another_language_reach_no_existing_output(translate, tmp_path, name):
    french = translate(name, [*FIRST, "big cat"], "fr")[0].rename(tmp_path / f"fr.{name}")
    german, _ = translate(name, FIRST)
    with pytest.raises(InputError, match="translations into 'fr'"):
        translate_document(french, german, "en", "de", list)


def test_a_table_collects_languages_and_keeps_a_persons_columns(translate):
    output, _ = translate("a.csv", FIRST)
    output.write_text(
        "".join(f"mine,{line}\n" for line in output.read_text().splitlines()).replace(
            "hot black", "hot  black"
        )
    )
    translate("a.csv", [*FIRST, "big cat"], "fr")
    rows = list(csv.DictReader(output.read_text().splitlines()))
    found = [[row[name] for name in ("mine", "key", "de", "fr")] for row in rows[2:]]
    assert found == [["mine", "k.hot", "HOT BLACK TEA", "HOT BLACK TEA"], ["", "k.big", "", "BIG CAT"]]


def test_a_workbook_keeps_its_corrections_and_gets_new_rows(translate, tmp_path):
    book = openpyxl.Workbook()
    for row in (["n", "English"], [1, "red car"], [2, "old house"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    output, _ = translate("a.xlsx", None)
    corrected = openpyxl.load_workbook(output)
    corrected.active["C2"] = "Auto"
    corrected.save(output)
    book.active.append([3, "big cat"])
    book.save(tmp_path / "a.xlsx")
    assert translate("a.xlsx", None)[1] == ["big cat"]
    rows = [row[:3] for row in openpyxl.load_workbook(output).active.values]
    assert rows[1:] == [(1, "red car", "Auto"), (2, "old house", "OLD HOUSE"), (3, "big cat", "BIG CAT")]


def test_a_list_without_ids_that_has_grown_is_refused_until_its_gap_is_marked(tmp_path):
    path, output = tmp_path / "en.json", tmp_path / "de.json"
    path.write_text('{"steps": ["wash", "dry", "fold"]}')
    output.write_text(before := '{"steps": ["waschen", "falten"]}')
    with pytest.raises(InputError, match=r"3 items .* 2 in the output"):
        translate_document(path, output, "en", "de", lambda texts: [text.upper() for text in texts])
    assert output.read_text() == before
    output.write_text('{"steps": ["waschen", "", "falten"]}')
    translate_document(path, output, "en", "de", lambda texts: [text.upper() for text in texts])
    assert json.loads(output.read_text()) == {"steps": ["waschen", "DRY", "falten"]}
