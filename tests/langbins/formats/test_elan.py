from itertools import count
from xml.sax.saxutils import escape

import pytest
from hypothesis import given

from langbins.errors import InputError
from tests.reading import PAIRS, ROWS, as_rows, pairs, rows, seeded, skips, write

COLUMNS = {"ft": "en", "tx": "et"}


def eaf(*tiers):
    """A tier is its name, more attributes and annotations: (start, end, text), or (parent's id, text)."""
    slots, body, numbers = [], [], count()
    for name, attributes, annotations in tiers:
        body.append(f'<TIER TIER_ID="{name}" {attributes}>')
        for index, (*place, text) in enumerate(annotations):
            if len(place) == 2:
                first, second = (f"ts{next(numbers)}" for _ in place)
                slots += zip((first, second), place, strict=True)
                tag, link = "ALIGNABLE_ANNOTATION", f'TIME_SLOT_REF1="{first}" TIME_SLOT_REF2="{second}"'
            else:
                tag, link = "REF_ANNOTATION", f'ANNOTATION_REF="{place[0]}"'
                if index and annotations[index - 1][0] == place[0]:
                    link += f' PREVIOUS_ANNOTATION="{name}{index - 1}"'
            value = f"<ANNOTATION_VALUE>{escape(text)}</ANNOTATION_VALUE>"
            body.append(
                f'<ANNOTATION><{tag} ANNOTATION_ID="{name}{index}" {link}>{value}</{tag}></ANNOTATION>'
            )
        body.append("</TIER>")
    order = "".join(f'<TIME_SLOT TIME_SLOT_ID="{slot}" TIME_VALUE="{time}"/>' for slot, time in slots)
    order = order.replace(' TIME_VALUE="None"', "")
    return "\n".join(
        [f"<ANNOTATION_DOCUMENT><TIME_ORDER>{order}</TIME_ORDER>", *body, "</ANNOTATION_DOCUMENT>"]
    )


def spoken(table, text="tx", translation="ft", start=0, step=1000, labels=("", "")):
    times = [
        (start + at * step, start + (at + 1) * step) if step else (None, None) for at in range(len(table))
    ]
    return [
        (text, labels[0], [(*span, et) for span, (_, et) in zip(times, table, strict=True)]),
        (
            translation,
            f'PARENT_REF="{text}" {labels[1]}',
            [(f"{text}{at}", en) for at, (en, _) in enumerate(table)],
        ),
    ]


@seeded
@given(pairs("\r\x0c"))
def test_texts_come_back(tmp_path_factory, table):
    for step in (1000, None):
        path = write(tmp_path_factory.getbasetemp() / "a.eaf", eaf(*spoken(table, step=step)))
        assert rows(path, columns=COLUMNS) == as_rows((en.strip(), et.strip()) for en, et in table)


@pytest.mark.parametrize(
    "tiers",
    [
        spoken(PAIRS, labels=('LANG_REF="ekk"', 'LANG_REF="eng"')),
        spoken(PAIRS, "A_phrase-txt-et", "A_phrase-gls-en"),
        spoken(PAIRS, "Estonian@Ben", "ft_en@Ben"),
    ],
)
def test_tiers_that_name_their_languages_need_no_option(tmp_path, tiers):
    parent = tiers[0][0]
    words = ("w", f'PARENT_REF="{parent}" LANG_REF="ekk"', [(f"{parent}0", "Tere"), (f"{parent}0", "sõber")])
    meanings = ("m", 'PARENT_REF="w" LANG_REF="eng"', [("w0", "hello"), ("w1", "friend")])
    remarks = ("notes", 'LANG_REF="eng"', [(0, 1000, "A dog barks")])
    assert rows(write(tmp_path / "a.eaf", eaf(*tiers, words, meanings, remarks))) == ROWS


def test_speakers_who_talk_at_once_stay_apart(tmp_path):
    tiers = [*spoken(PAIRS[::2], "tx@A", "ft@A"), *spoken(PAIRS[1:2], "tx@B", "ft@B", start=200)]
    path = write(tmp_path / "a.eaf", eaf(*tiers))
    assert rows(path, columns=COLUMNS) == ROWS
    assert rows(path, columns={"tx@B": "et", "ft@B": "en"}) == ROWS[1:2]


def test_tiers_without_a_parent_are_joined_by_time(tmp_path):
    text = [
        (0, 900, "üks"),
        (1000, 2000, "kaks"),
        (2000, 3000, "kolm"),
        (4000, 9000, "pikk"),
        (9000, 9500, "viis"),
    ]
    translation = [(30, 2100, "one two"), (2100, 2950, "three"), (4000, 4500, "a bit")]
    path = write(tmp_path / "a.eaf", eaf(("tx", "", text), ("ft", "", translation)))
    assert rows(path, columns=COLUMNS) == as_rows([("one two", "üks kaks"), ("three", "kolm")])
    assert skips(path, columns=COLUMNS) == [("the times of the tiers differ", 6), ("untranslated", 7)]


def test_words_make_their_sentence(tmp_path):
    words = ("w", 'PARENT_REF="tx"', [("tx0", "Tere"), ("tx0", "sõber")])
    path = write(tmp_path / "a.eaf", eaf(*spoken(PAIRS[:1]), words))
    assert rows(path, columns={"w": "et", "ft": "en"}) == as_rows([(PAIRS[0][0], "Tere sõber")])


@pytest.mark.parametrize(
    "options", [{}, {"languages": ["en", "et"]}, {"columns": {"text": "et", "ft": "en"}}]
)
def test_unclear_tiers_are_listed(tmp_path, options):
    with pytest.raises(
        InputError, match=r"(?s)a\.eaf: .*--columns tx=LANG,ft=LANG.*'ft': 3, such as 'Good morn"
    ):
        rows(write(tmp_path / "a.eaf", eaf(*spoken(PAIRS))), **options)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            'ANNOTATION_REF="tx1"',
            'ANNOTATION_REF="ft1"',
            "line 9: annotation 'ft1' of the tier 'ft' refers to",
        ),
        ("</ANNOTATION_DOCUMENT>", "", "not well-formed"),
        ("<ANNOTATION_DOCUMENT>", '<!DOCTYPE a [<!ENTITY b "c">]><ANNOTATION_DOCUMENT>', "ENTITY"),
    ],
)
def test_a_broken_file_gets_its_place(tmp_path, old, new, message):
    with pytest.raises(InputError, match=rf"a\.eaf.*{message}"):
        rows(write(tmp_path / "a.eaf", eaf(*spoken(PAIRS)).replace(old, new)), columns=COLUMNS)
