import gettext
import subprocess

import polib
import pytest

from langbins.errors import InputError

TEMPLATE = r"""# A synthetic catalog.
#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: shop 1\n"
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#. A note
#: shop.c:1
#, c-format
msgctxt "menu"
msgid "Open \"%s\"\n"
msgstr ""

#| msgid "Old"
msgid ""
"A sentence that runs\n"
"over two lines.\n"
"Next \033[1mline"
msgstr ""

#, c-format
msgid "One file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

msgid "translator-credits"
msgstr ""

#~| msgid "Older"
#~ msgid "Gone"
#~ msgstr ""
"""


def catalog(language, rule, body):
    return (
        f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
        f'"Plural-Forms: {rule}\\n"\n\n{body}'
    )


def compiled(result):
    """The catalog as a program would see it, once its fuzzy entries are accepted."""
    binary = result.path.with_suffix(".mo")
    subprocess.run(["msgfmt", "-c", "--use-fuzzy", "-o", binary, result.path], check=True)
    with binary.open("rb") as file:
        return gettext.GNUTranslations(file)


def test_a_template_becomes_a_catalog(run):
    result = run("a.pot", TEMPLATE)
    messages = compiled(result)
    assert messages.info()["language"] == "de"
    assert messages.pgettext("menu", 'Open "%s"\n') == 'OPEN "%s"\n'
    assert [messages.ngettext("One file", "", n) for n in (1, 2)] == ["ONE FILE", "%d FILES"]
    assert "A sentence that runs over two lines." in result.seen
    assert "menu" not in result.seen
    assert [entry.fuzzy for entry in polib.pofile(str(result.path))] == [True, True, True, False, False]
    assert '#. A note\n#: shop.c:1\n#, fuzzy, c-format\nmsgctxt "menu"\n' in result.text
    assert '#, fuzzy\n#| msgid "Old"\n' in result.text
    assert result.text.endswith(TEMPLATE[TEMPLATE.index('msgid "translator') :])


def test_the_identity_copies_each_message(run):
    messages = compiled(run("a.pot", TEMPLATE, str))
    text = "A sentence that runs\nover two lines.\nNext \033[1mline"
    assert messages._catalog[text] == text


def test_each_plural_form_is_asked_for_with_a_number_that_takes_it(run):
    russian = {
        "21 files": "21 файл",
        "3 files": "3 файла",
        "5 files": "пять файлов",
        "<x1/> files": "<x1/> файлов",
    }
    messages = compiled(run("a.pot", TEMPLATE, lambda text: russian.get(text, text), "ru"))
    assert [messages.ngettext("One file", "", n) % n for n in (1, 22, 11)] == [
        "1 файл",
        "22 файла",
        "11 файлов",
    ]


@pytest.mark.parametrize(("target", "forms"), [("ja", 1), ("fr", 3), ("pt-BR", 3), ("sr-Latn", 3), ("ar", 6)])
def test_an_emptied_catalog_gets_the_targets_forms(run, target, forms):
    body = TEMPLATE[TEMPLATE.index("#. A note") :]
    result = run("a.po", catalog("cy", "nplurals=2; plural=n>7;", body), target=target)
    assert compiled(result).ngettext("One file", "", 100) == "%d FILES"
    assert len(polib.pofile(str(result.path))[2].msgstr_plural) == forms


def test_a_language_without_a_known_rule(run):
    result = run("a.pot", TEMPLATE, target="liv")
    assert compiled(result).info()["plural-forms"] == "nplurals=2; plural=(n != 1);"
    assert "No plural rule is known for 'liv'" in result.report.warnings[0]
    rule = "nplurals=3; plural=n==1 ? 0 : n==2 ? 1 : 2;"
    result = run("a.po", catalog("liv", rule, TEMPLATE[TEMPLATE.index("#. A note") :]), target="liv")
    assert (compiled(result).info()["plural-forms"], result.report.warnings) == (rule, [])


def test_existing_translations_stay_to_the_byte(run):
    old = catalog(
        "de_DE",
        "nplurals=2; plural=n != 1;",
        'msgid "Yes"\nmsgstr "J"\n "a"\n\n#, fuzzy\nmsgid "No"\nmsgstr "Nee"\n',
    )
    half = '\nmsgid "day"\nmsgid_plural "days"\nmsgstr[0] "Tag"\nmsgstr[1] "{}"\n'
    result = run("a.po", old + half.format(""))
    assert result.text == old + "\n#, fuzzy" + half.format("DAYS")
    assert (result.seen, result.report.kept, result.report.warnings) == (["days"], 2, [])
    with pytest.raises(InputError, match="translations into 'de_DE'"):
        run("a.po", old + half.format(""), target="fi")


@pytest.mark.parametrize(
    "content",
    [
        'msgid "Café"\nmsgstr ""'.encode("utf-8-sig"),
        'msgid "Café"\r\nmsgstr ""\r\n'.encode("utf-16"),
        catalog("de", "nplurals=1; plural=0;", 'msgid "Café"\nmsgstr ""')
        .replace("UTF-8", "ISO-8859-1")
        .encode("latin-1"),
    ],
)
def test_any_encoding_becomes_utf8(run, content):
    assert compiled(run("a.po", content)).gettext("Café") == "CAFÉ"


def test_what_the_model_writes_stays_in_its_string(run):
    result = run("a.po", 'msgid "Hi\\n"\nmsgstr ""', lambda text: '"\nmsgid "x\\ <scr<b>ipt>')
    assert compiled(result).gettext("Hi\n") == '" msgid "x\\ ‹scr‹b›ipt>\n'


@pytest.mark.parametrize(
    "text", ["", "Hello\n", 'msgid "open\nmsgstr ""\n', 'msgid "a"\nmsgstr ""\n\nmsgid "cut"\n']
)
def test_a_broken_catalog_is_refused(run, text):
    with pytest.raises(InputError, match=r"a\.po"):
        run("a.po", text)
