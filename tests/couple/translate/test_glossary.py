import pytest

from couple.text.tokens import tokenize
from couple.translate.glossary import Glossary, open_glossary
from langbins.directions import Direction
from langbins.errors import InputError
from tests.couple.translate.scripted import faults_in, translated

EN_DE = Direction("en", "de")
DOG = Glossary([("dog", "Köter")])


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("A Dog, a hot dog and the dog’s dogs.", ["Köter", "Hotdog", "Köter"]),
        ("It is IT, an apple from Apple.", ["EDV", "Apfel", "Apple"]),
        ("C++ at six o’clock", ["C++", "Uhr"]),
        ("我的电脑坏了", ["Rechner"]),
    ],
)
def test_terms_are_whole_words_and_the_longest_wins(text, targets):
    entries = {"dog": "Köter", "hot dog": "Hotdog", "IT": "EDV", "Apple": "Apple", "apple": "Apfel"}
    glossary = Glossary((entries | {"C++": "C++", "o'clock": "Uhr", "电脑": "Rechner"}).items())
    assert [term.target for term in glossary.terms(tokenize(text))] == targets


@pytest.mark.parametrize(
    ("model", "text"),
    [
        ({"a dog runs": "ein Köter rennt"}, "ein Köter rennt"),
        ({"a dog runs": ["ein Hund rennt", "ein Köter läuft"]}, "ein Köter läuft"),
        ({"a dog runs": "ein Hund rennt", "a Köter runs": "ein Köter eilt"}, "ein Köter eilt"),
        (
            {"a dog runs": "ein Hund rennt", "a Köter runs": "Kötern", "a X1 runs": "ein X1 rast"},
            "ein Köter rast",
        ),
    ],
)
def test_a_term_is_forced_no_harder_than_it_takes(model, text):
    draft = translated("a dog runs", model, glossary=DOG)
    assert (draft.texts, draft.faults) == ([text], [])


def test_a_miss_is_reported_and_leaves_the_models_word():
    draft = translated("a dog runs", lambda text: "ein Hund rennt" if "dog" in text else "ein", glossary=DOG)
    assert draft.texts == ["ein Hund rennt"]
    assert list(map(str, draft.faults)) == ["A glossary term is missing: dog → Köter"]


def test_terms_go_with_tags_and_placeholders_and_stay_out_of_spans():
    draft = translated("%s sees a <b>dog</b> at www.example.org/dog `dog`", glossary=DOG)
    assert (draft.texts, faults_in(draft)) == (["%s sieht ein <b>Köter</b> at www.example.org/dog `dog`"], [])


def test_a_whole_line_or_sentence_is_returned_as_it_is():
    memory = Glossary(
        [("Hello, <b>%s</b>. Bye.", "Servus <b>%s</b>!"), ("No way.", "nie und nimmer"), ("dog", "Köter")]
    )
    assert translated(" Hello,  <b>%s</b>. Bye.", {}, glossary=memory).texts == ["Servus <b>%s</b>!"]
    assert translated("No way. Dog!", {}, glossary=memory).texts == ["nie und nimmer Köter!"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.tsv", "dog\tKöter\nred cat\tRotkatze\n".encode()),
        ("terms.csv", "German;English;note\r\nKöter;dog;x\r\n;;\r\nRotkatze;red cat;y\r\n".encode("utf-16")),
        ("terms.jsonl", '{"en-GB": "dog", "de": "Köter"}\n{"en-GB": "red cat", "de": "Rotkatze"}'.encode()),
        ("de.po", 'msgid "dog"\nmsgstr "Köter"\n\nmsgid "red cat"\nmsgstr "Rotkatze"\n'.encode()),
    ],
)
def test_any_corpus_format_is_a_glossary(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    glossary = open_glossary(tmp_path / name, EN_DE)
    assert [glossary.line(text) for text in ("dog", "red cat")] == ["Köter", "Rotkatze"]


def test_entries_that_are_not_used_are_counted(tmp_path):
    (tmp_path / "terms.csv").write_text("en,de\ndog,Köter\ndog,Hund\ncat,\n", encoding="utf-8")
    glossary = open_glossary(tmp_path / "terms.csv", EN_DE)
    assert glossary.line("dog") == "Köter"
    assert "several translations" in glossary.warnings[0]
    assert "1 glossary entries were left out" in glossary.warnings[1]


@pytest.mark.parametrize("content", ["en,fr\ndog,chien\n", "en,de\ndog,\n", ""])
def test_a_file_without_the_direction_is_refused(tmp_path, content):
    (tmp_path / "terms.csv").write_text(content)
    with pytest.raises(InputError, match=r"terms\.csv"):
        open_glossary(tmp_path / "terms.csv", EN_DE)


def test_a_term_gets_the_capital_of_its_sentence():
    glossary, model = Glossary([("save", "sichern")]), lambda _: "sichern Sie es."
    assert translated("Save it.", model, glossary=glossary).texts == ["Sichern Sie es."]
    assert translated("save it.", model, glossary=glossary).texts == ["sichern Sie es."]
