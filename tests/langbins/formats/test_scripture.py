import re

import pytest
import usfmtc
from hypothesis import given, strategies

from langbins import formats
from langbins.errors import InputError
from langbins.formats import usfm, versification
from tests.reading import as_rows, notes, rows, seeded, skips, write

BOOK = r"""\id MRK a sample
\h Mark
\ip An introduction.
\c 1
\s1 A heading
\r (Luke 3:1)
\p
\v 1 The \nd Lord\nd* spoke\f + \fr 1:1 \ft Or \+it said\+it* \f*, and
\q2 we \w heard|lemma="hear"\w* it \x - \xo 1:1 \xt Isa 1:1\x*. \v 2 \va 3\va* Ten~men // came
\s1 A heading in a verse
\p \qt-s |who="Ana"\*home.\qt-e\* \fig A boat|src="b.png"\fig*
\esb \p A sidebar \esbe
\zback a marker of the project's own
\v 3 \zaln-s |x-strong="G1"\*\w We|x-occurrence="1"\w*\zaln-e\*
\w sang|x-occurrence="1"\w*.
\tr \tc1 Two\tcr2 cells
\v 4 ...
"""


def book(code, *chapters):
    """Each chapter is its number and a mapping of verse numbers to texts."""
    lines = [f"\\id {code}"]
    for number, verses in chapters:
        lines += [f"\\c {number}", "\\p", *(f"\\v {label} {text}" for label, text in verses.items())]
    return "\n".join(lines) + "\n"


def project(folder, language, *books, numbering=4, more=""):
    settings = f"<LanguageIsoCode>{language}:::</LanguageIsoCode><Versification>{numbering}</Versification>"
    write(folder / "Settings.xml", f"<ScriptureText>{settings}{more}</ScriptureText>")
    for index, content in enumerate(books):
        write(folder / f"{index}.SFM", content)
    return folder


def counted(prefix, last, first=1):
    return {number: f"{prefix}{number}" for number in range(first, last + 1)}


def pair(tmp_path, english, estonian, numbering=4):
    return project(tmp_path / "A", "en", english), project(
        tmp_path / "B", "et", estonian, numbering=numbering
    )


@pytest.mark.parametrize("space", [" ", "\xa0"])
def test_notes_markers_and_headings_are_not_text(tmp_path, space):
    assert rows(write(tmp_path / "mark.en.usfm", BOOK.replace("\\v ", "\\v" + space))) == [
        {"en": "The Lord spoke, and we heard it."},
        {"en": "Ten\xa0men came home."},
        {"en": "We sang. Two cells"},
    ]


_WORD = strategies.text("abõ語", min_size=1, max_size=4)
_DRESS = [
    "{}",
    r"\wj {}\wj*",
    r"\w {}|x\w*",
    r"\add \+nd {}\+nd*\add*",
    r"{}\f + \ft no\f*",
    "{}\n\\q1",
    "\n{}",
]
_VERSES = strategies.lists(
    strategies.lists(strategies.tuples(strategies.sampled_from(_DRESS), _WORD), min_size=1), min_size=1
)


@seeded
@given(_VERSES)
@pytest.mark.slow
def test_the_words_come_back_as_the_reference_parser_reads_them(tmp_path_factory, verses):
    dressed = {at: " ".join(form.format(word) for form, word in verse) for at, verse in enumerate(verses, 1)}
    content = book("MRK", (1, dressed))
    found = [row["en"] for row in rows(write(tmp_path_factory.getbasetemp() / "a.en.usfm", content))]
    assert found == [" ".join(word for _, word in verse) for verse in verses]
    reference = " ".join("".join(para.itertext()) for para in usfmtc.USX.fromUsfm(content).xml.iter("para"))
    assert " ".join(found).split() == reference.replace("no", "").split()


@seeded
@given(
    strategies.lists(
        strategies.sampled_from([*"\\*|+ \n/-,17aõ", "\\v ", "\\c ", "\\f ", "\\f*", "\\w ", "\\p"])
    )
)
@pytest.mark.slow
def test_any_text_is_cut_without_loss_and_read_or_refused(tmp_path_factory, bits):
    text = "\\id MRK\n\\c 1\n" + "".join(bits)
    assert "".join(piece.source for piece in usfm.pieces(text)) == text
    try:
        rows(write(tmp_path_factory.getbasetemp() / "b.en.usfm", text))
    except InputError as error:
        assert re.search(r"b\.en\.usfm, line \d", str(error))


def test_ranges_and_parts_are_joined_and_what_has_no_partner_is_counted(tmp_path):
    english = book(
        "MRK", (1, {1: "a", 2: "b", "3-4": "cd", "5a": "e", "5b": "f", "6-7": "gh", 8: "i", 9: "j"})
    )
    estonian = (
        book("MRK", (1, {"1\u200f-2": "AB", 4: "D", 3: "C", 5: "EF", 6: "G", 8: "", 9: "J"})) + "\\v 9 K"
    )
    sides = pair(tmp_path, english, estonian)
    assert rows(*sides) == as_rows([("a b", "AB"), ("cd", "C D"), ("e f", "EF"), ("j", "J")])
    assert skips(*sides) == [
        ("verse number used twice", 11),
        ("part of a range of verses", 9),
        ("untranslated", 10),
    ]


@pytest.mark.parametrize("declared", [1, 4, ""], ids=["declared", "misdeclared", "undeclared"])
def test_versifications_are_mapped(tmp_path, declared):
    english = book("MAL", (3, {18: "a"}), (4, counted("b", 6)))
    hebrew = book("MAL", (3, {18: "A"} | {18 + number: f"B{number}" for number in range(1, 7)}))
    expected = [("a", "A"), *((f"b{number}", f"B{number}") for number in range(1, 7))]
    assert rows(*pair(tmp_path, english, hebrew, declared)) == as_rows(expected)


@pytest.mark.parametrize(
    ("english", "original", "expected"),
    [
        (
            "\\id PSA\n\\c 3\n\\d t\n\\v 1 a\n\\c 23\n\\d u\n\\v 1 b\n\\d Beth\n\\c 51\n\\d vw\n\\v 1 c",
            book("PSA", (3, {1: "T", 2: "A"}), (23, {1: "UB"}), (51, {1: "V", 2: "W", 3: "C"})),
            [("t", "T"), ("a", "A"), ("u b", "UB"), ("vw", "V W"), ("c", "C")],
        ),
        (book("1SA", (20, {42: "ab"})), book("1SA", (20, {42: "A"}), (21, {1: "B"})), [("ab", "A B")]),
        (book("3JN", (1, {14: "ab"})), book("3JN", (1, {14: "A", 15: "B"})), [("ab", "A B")]),
        (
            book("2CO", (13, {12: "a", 13: "b", 14: "c"})),
            book("2CO", (13, {12: "AB", 13: "C"})),
            [("a b", "AB"), ("c", "C")],
        ),
    ],
)
def test_verses_that_are_divided_otherwise(tmp_path, english, original, expected):
    assert rows(*pair(tmp_path, english, original, 1)) == as_rows(expected)


def test_a_versification_without_its_table_gives_no_wrong_pairs(tmp_path):
    english = book("PSA", (23, counted("shepherd", 6)), (24, counted("earth", 10)))
    sides = pair(tmp_path, english, book("PSA", (22, counted("SHEPHERD", 6)), (23, counted("EARTH", 10))), 5)
    assert rows(*sides) == []
    assert "Copy Paratext's rsc.vrs" in notes(*sides)[0].text
    (corpus,) = formats.from_arguments(list(map(str, sides)))
    before = formats.fingerprint(corpus)
    shifts = "".join(f"PSA {at}:1-10 = PSA {at + 1}:1-10\n" for at in (21, 22, 23))
    write(sides[1] / "rsc.vrs", "PSA 22:6 23:10\n" + shifts)
    assert [row["en"].upper() == row["et"] for row in rows(*sides)] == [True] * 16
    assert formats.fingerprint(corpus) != before


def test_a_whole_book_of_unknown_numbering_loses_the_chapter_that_is_too_short(tmp_path):
    chapters = [(number, counted("v", last)) for number, last in enumerate([22, 23, 18, 22], 1)]
    sides = pair(tmp_path, book("RUT", *chapters), book("RUT", (1, counted("v", 21)), *chapters[1:]), "")
    assert len(rows(*sides)) == 23 + 18 + 22
    assert {reason for reason, _ in skips(*sides)} == {"unknown versification"}


def test_a_custom_table_amends_the_usual_one(tmp_path):
    sides = pair(tmp_path, book("ROM", (16, {25: "a"})), book("ROM", (14, {24: "A"})))
    write(sides[1] / "Custom.vrs", "\ufeff# õ\nROM 14:26\n-ROM 16:25\nROM 14:24-26 = ROM 16:25-27 # moved\n")
    assert rows(*sides) == as_rows([("a", "A")])
    write(sides[1] / "Custom.vrs", "\nROM 14 = 16")
    with pytest.raises(InputError, match=r"Custom\.vrs, line 2: .*Correct it"):
        rows(*sides)


@seeded
@given(*[strategies.integers(1, 150)] * 4, strategies.integers(1, 20))
def test_a_range_of_a_table_maps_verse_by_verse(tmp_path_factory, chapter, verse, other, start, more):
    line = f"PSA {chapter}:{verse}-{verse + more} = PSA {other}:{start}-{start + more}"
    table = versification.read(write(tmp_path_factory.getbasetemp() / "a.vrs", line))
    assert table.originals == {
        ("PSA", chapter, verse + at): {("PSA", other, start + at)} for at in range(more + 1)
    }


def test_books_find_their_translations_however_they_are_given(tmp_path):
    for side, text in (("one", "a"), ("two", "A")):
        for code in ("EST", "HEB"):
            write(tmp_path / side / f"{code}.usfm", book(code, (1, {1: text + code})))
    write(tmp_path / "one/RUT.usfm", book("RUT", (1, {1: "alone"})))
    one, two, expected = tmp_path / "one", tmp_path / "two", as_rows([("aEST", "AEST"), ("aHEB", "AHEB")])
    assert rows(f"en={one}", f"et={two}") == rows(one, two, languages=["en", "et"]) == expected
    assert notes(f"en={one}", f"et={two}")[0].text == "in one language only, so not read: RUT."
    files = [str(folder / f"{code}.usfm") for folder in (one, two) for code in ("EST", "HEB")]
    corpora = formats.from_arguments(files, languages=["en", "et"])
    assert [unit.texts for corpus in corpora for unit in formats.read(corpus)] == expected
    with pytest.raises(InputError, match=r"EST\.usfm is USFM, .* says its language"):
        rows(files[0], files[2])
    with pytest.raises(InputError, match=r"No book is there to join: .* has EST; .* has HEB"):
        rows(f"en={files[0]}", f"et={files[3]}")
    with pytest.raises(InputError, match="Give its translation as USFM too"):
        rows(f"en={files[0]}", f"et={write(tmp_path / 'plain', 'Tere')}")


def test_a_project_names_its_encoding_and_its_files(tmp_path):
    more = "<Encoding>1257</Encoding><FileNamePostPart>Own.txt</FileNamePostPart>"
    folder = project(tmp_path, "et", book("RUT", (1, {1: "an old copy"})), more=more)
    write(folder / "08RUTOwn.txt", book("Book of Ruth", (1, {1: "sõber"})).encode("cp1257"))
    write(folder / "09Own.txt", "")
    assert rows(folder) == [{"et": "sõber"}]


def test_a_note_without_its_end_costs_one_verse(tmp_path):
    path = write(tmp_path / "a.en.sfm", book("RUT", (1, {1: r"a\f + \ft b c", 2: "d"})))
    assert (rows(path), skips(path)) == ([{"en": "d"}], [(r"\f without its end, \f*", 4)])
    assert "a.en.sfm, line 4" in notes(path)[0].text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\\id RUT\n\\c 1\n\\v one", r"line 3: \\v lacks a number"),
        ("\\id RUT\n\\c 1\n\\v 1-99999 a", "line 3: .* lacks a number"),
        ("\\id RUT\n\\v 1 a", r"line 2: .* Put \\c 1"),
        ("\\c 1\n\\v 1 a", "line 1: the book has no known code"),
        ("\\id RUT\n\\c 1\n\\v 1 a\n\\id EST", "line 4: a second book"),
    ],
)
def test_a_broken_book_gets_its_place(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"a\.en\.usfm, {message}"):
        rows(write(tmp_path / "a.en.usfm", content))
