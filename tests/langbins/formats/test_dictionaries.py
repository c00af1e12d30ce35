"""LIFT and Toolbox."""

from xml.sax.saxutils import escape

import pytest
from hypothesis import given

from langbins.errors import InputError
from tests.reading import as_rows, pairs, rows, seeded, skips, write

MDF = r"""\_sh v3.0  400  MDF 4.0

\lx mine-
\lc minema
\ps v
\sn 1
\ge go.away ; set_out
\de to leave a place
\xv Ma lähen
ära.
\xe I am going away.
\sn 2
\de to suit fv:someone
\se minek
\ge departure
\dt 01/Jan/2020

\lx -d
\ge PL

\lx üksi
\nt no meaning yet
"""
ENTRIES = as_rows(
    [
        ("go away", "minema"),
        ("set out", "minema"),
        ("to suit someone", "minema"),
        ("departure", "minek"),
        ("I am going away.", "Ma lähen ära."),
    ]
)


def form(tag, text, element="form"):
    return f'<{element} lang="{tag}"><text>{text}</text></{element}>'


def entry(word, *inner, tag="et", attributes=""):
    return f"<entry {attributes}><lexical-unit>{form(tag, word)}</lexical-unit>{''.join(inner)}</entry>\n"


def sense(gloss):
    return f"<sense>{form('en', gloss, 'gloss')}</sense>"


def lift(*entries):
    return f'<lift version="0.13">{"".join(entries)}</lift>'


def spaced(table):
    return as_rows((" ".join(en.split()), " ".join(et.split())) for en, et in table)


def test_a_toolbox_dictionary_is_not_read_as_sentences(tmp_path):
    for content in (MDF, MDF.partition("\n")[2]):
        assert rows(write(tmp_path / "lex.et.txt", content)) == ENTRIES
    assert [reason for reason, _ in skips(tmp_path / "lex.et.txt")] == ["affix", "untranslated"]
    with pytest.raises(InputError, match="is a Toolbox file"):
        rows(f"et={tmp_path / 'lex.et.txt'}")


def test_unclear_markers_are_listed_and_either_option_settles_them(tmp_path):
    path = write(tmp_path / "lex.mdf", MDF + "\\gn yksin\n")
    with pytest.raises(
        InputError, match=r"(?s)lex\.mdf: the language of 'lx', 'gn' .*'gn': 1, such as 'yksin'"
    ):
        rows(path)
    assert rows(path, languages=["en", "et"]) == rows(path, columns={"lx": "et", "ge": "en"}) == ENTRIES
    assert rows(path, languages=["et", "fi"]) == [{"et": "üksi", "fi": "yksin"}]
    assert rows(path, columns={"xv": "et", "xe": "en"}) == ENTRIES[-1:]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "\\name A list\n\\tx koer\n\\ft dog; hound\n\\tx kass\n\\ft cat\n",
            ["dog koer", "hound koer", "cat kass"],
        ),
        (
            "\\id ABC\n\\ref 1\n\\tx Koer\n\\ge dog\n\\tx  haugub\n\\ge barks\n\\ft Woof\n",
            ["Woof Koer haugub"],
        ),
    ],
)
def test_other_markers_and_interlinear_texts_are_columns(tmp_path, content, expected):
    found = rows(write(tmp_path / "a.sfm", content), columns={"tx": "et", "ft": "en"})
    assert [f"{row['en']} {row['et']}" for row in found] == expected


def test_text_outside_any_field_gets_its_line(tmp_path):
    with pytest.raises(InputError, match=r"a\.db, line 1: text before the first marker"):
        rows(write(tmp_path / "a.db", "My words\n" + MDF))


@seeded
@given(pairs("\n\r|:;_.=-"))
def test_toolbox_entries_come_back(tmp_path_factory, table):
    content = "".join(f"\\lx {et}\n\\ps n\n\\ge {en}\n\n" for en, et in table)
    assert rows(write(tmp_path_factory.getbasetemp() / "lex.et.db", content)) == spaced(table)


@seeded
@given(pairs("\r\x0c;_.=-"))
def test_lift_entries_come_back(tmp_path_factory, table):
    content = lift(*(entry(escape(et), sense(escape(en))) for en, et in table))
    assert rows(write(tmp_path_factory.getbasetemp() / "a.lift", content)) == spaced(table)


def test_lift_gives_what_toolbox_gives(tmp_path):
    literal = f'<translation type="Literal translation">{form("en", "I go off.")}</translation>'
    free = f'<translation type="Free translation">{form("en", "I am going away.")}</translation>'
    example = f"<example>{form('et', 'Ma lähen ära.')}{free}{literal}</example>"
    definition = (
        f"<definition>{form('en', 'to <span>suit</span> someone')}{form('et', 'sobima')}</definition>"
    )
    content = lift(
        entry(
            "mine",
            f"<citation>{form('et', 'minema')}{form('et-Zxxx-x-audio', 'a.wav')}</citation>",
            f"<etymology>{form('en', 'no', 'gloss')}</etymology>",
            f"<sense>{form('en', 'go.away; set_out', 'gloss')}<subsense>{definition}</subsense></sense>",
        ),
        entry("minek", sense("departure").replace("</sense>", f"{example}</sense>")),
        entry("d", '<trait name="morph-type" value="suffix"/>', sense("PL")),
        entry("vana", sense("old"), attributes='dateDeleted="2020-01-01"'),
        entry("üksi"),
    )
    path = write(tmp_path / "a.lift", content)
    assert rows(path) == ENTRIES
    assert skips(path) == [("affix", 3), ("deleted entry", 4), ("untranslated", 5)]


def test_headwords_without_a_language_take_the_one_that_is_left(tmp_path):
    path = write(tmp_path / "a.lift", lift(entry("koer", sense("dog"), tag="zxx-Latn")))
    with pytest.raises(InputError, match="--columns zxx-Latn=LANG,en=en"):
        rows(path)
    assert (
        rows(path, languages=["et", "en"])
        == rows(path, columns={"zxx-Latn": "et"})
        == as_rows([("dog", "koer")])
    )
    with pytest.raises(InputError, match="is known to hold fi or et"):
        rows(path, languages=["fi", "et"])
