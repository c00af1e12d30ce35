import json

import pytest

from langbins.errors import InputError

LOCALE = """{
\t"$schema": "schema",
\t"menu": {"open": "Open {{name}}", "size": 1.50, "on": true, "none": null, "empty": ""},
\t"steps": ["Caf\\u00e9", {"deep": "See $t(menu.open) first"}],
\t"cars": "no cars | one car",
\t"gender_other": "Other"
}"""
FILES = "You have {n, plural, =0 {no files} one {# file} other {# files}} in {place}."


def message(run, text, *arguments):
    result = run("a.json", json.dumps({"key": text}), *arguments)
    return json.loads(result.text)["key"], result


def test_only_the_texts_change(run):
    assert run("a.json", LOCALE, str).text == LOCALE
    result = run("a.json", LOCALE)
    assert result.seen == ["Open {{name}}", "Café", "See <x1/> first", "no cars", "one car", "Other"]
    expected = LOCALE.replace("Caf\\u00e9", "CAFÉ").replace("no cars | one car", "NO CARS | ONE CAR")
    for word in ("Open", "See", "first", "Other"):
        expected = expected.replace(word, word.upper())
    assert result.text == expected


def test_no_placeholder_or_tag_is_cut_in_two(run, shout):
    text, result = message(run, 'hi {{ name | upper }}, see <a class="x"\n   title="y">this</a>', shout)
    assert result.seen == ["hi {{ name | upper }}, see <x1/>this</a>"]
    assert text == 'HI {{ name | upper }}, SEE <a class="x"\n   title="y">THIS</a>'


def test_notes_for_translators_are_left(run):
    chrome = {
        "hi": {"message": "Hi $USER$", "description": "Note", "placeholders": {"user": {"example": "Ann"}}}
    }
    assert run("a.json", json.dumps(chrome)).seen == ["Hi <x1/>"]
    assert run("a.json", '{"a": "Yes", "error": {"message": "No", "description": "Why"}}').seen == [
        "Yes",
        "No",
        "Why",
    ]
    arb = run("a.arb", '{"@@locale": "en", "hi": "Hi", "@hi": {"description": "Note"}}', target="pt-BR")
    assert json.loads(arb.text) == {"@@locale": "pt_BR", "hi": "HI", "@hi": {"description": "Note"}}


def test_i18next_keys_get_the_targets_forms(run):
    polish = {
        "1 file": "1 plik",
        "3 files": "3 pliki",
        "5 files": "5 plików",
        "{{count}} files": "{{count}} pliku",
    }
    source = json.dumps({"f_one": "{{count}} file", "f_other": "{{count}} files"}, indent=2)
    forms = {"f_one": "plik", "f_few": "pliki", "f_many": "plików", "f_other": "pliku"}
    expected = {key: "{{count}} " + word for key, word in forms.items()}
    assert run("a.json", source, polish, "pl").text == json.dumps(expected, indent=2, ensure_ascii=False)
    unknown = run("a.json", source, target="liv")
    assert json.loads(unknown.text) == {"f_one": "{{count}} FILE", "f_other": "{{count}} FILES"}
    assert "No plural rule" in unknown.report.warnings[0]


def test_an_icu_choice_is_translated_as_whole_sentences(run, shout):
    assert message(run, FILES, str)[0] == FILES
    text, result = message(run, FILES, shout)
    assert result.seen == [
        "You have no files in <x1/>.",
        "You have <x1/> file in <x2/>.",
        "You have <x1/> files in <x2/>.",
    ]
    assert text == (
        "{n, plural, =0 {YOU HAVE NO FILES IN {place}.} one {YOU HAVE # FILE IN {place}.} "
        "other {YOU HAVE # FILES IN {place}.}}"
    )


def test_an_icu_plural_gets_the_targets_forms(run):
    russian = {
        "21 files": "21 файл",
        "3 files": "3 файла",
        "5 files": "5 файлов",
        "<x1/> files": "<x1/> файла",
    }
    text, _ = message(run, "{n, plural, one {a file} other {# files}}", russian, "ru")
    assert text == "{n, plural, one {# файл} few {# файла} many {# файлов} other {# файла}}"


def test_nested_choices_keep_their_numbers(run, shout):
    source = "{n, plural, other {# by {g, select, she {her} other {them}}}}"
    assert (
        message(run, source, shout, "ja")[0]
        == "{n, plural, other {# BY {g, select, she {HER} other {THEM}}}}"
    )


def test_what_the_model_writes_is_no_icu_syntax(run):
    text, result = message(
        run, "{n, plural, other {It''s '{'x'}' {name}}}", lambda _: "l'<x1/> c'est {#}", "ja"
    )
    assert result.seen == ["It's {x} <x1/>"]
    assert text == "{n, plural, other {l''{name} c'est '{#}'}}"


def test_a_broken_icu_message_is_left_and_reported(run, shout):
    text, result = message(run, "{n, plural, one {file}", shout)
    assert text == "{n, plural, one {file}"
    assert "no valid ICU" in result.report.warnings[0]


@pytest.mark.parametrize(
    ("text", "problem"),
    [('{\n"a": "b" "c"}', "line 2"), ("", "line 1"), ("[" * 10**5, "nested")],
    ids=range(3),
)
def test_broken_json_is_refused(run, text, problem):
    with pytest.raises(InputError, match=problem):
        run("a.json", text)


def test_hundreds_of_plurals_are_translated_where_they_stand(run, shout):
    source = "{n, plural, one {# file} other {# files}} and " * 400
    assert message(run, source, shout)[0] == "{n, plural, one {# FILE} other {# FILES}} AND " * 400


def test_flutters_exact_cases_are_its_plural_forms_and_nothing_is_escaped(run):
    source = json.dumps({"key": "{n, plural, =1{the {item}} other{{n} items}}"})
    result = run("a.arb", source, {"the <x1/>": "l'<x1/>", "<x1/> items": "<x1/> Dinge"})
    assert json.loads(result.text)["key"] == "{n, plural, =1 {l'{item}} other {{n} Dinge}}"
