import re

import pytest
from hypothesis import HealthCheck, given, settings, strategies

from langbins.errors import InputError
from langbins.formats import usfm
from tests.reading import rows, seeded, skips

BOOK = r"""\id MRK a sample
\ide CP-1252
\h Mark
\rem to be checked
\c 1
\s1 A heading
\r (Luke 3:1)
\p
\v 1 The \nd Lord\nd* spoke,\f + \fr 1:1 \ft Or said\f* and
\q2 we \w heard|hear\w* it.\x - \xo 1:1 \xt Isa 1:1\x*
\v 2-3 \wj Come home.
\q1 Sit down.\wj* \fig A boat|src="b.png"\fig*
"""
DRAFT = r"""\id MRK a sample
\ide UTF-8
\rem Machine draft from English, made by couple. Delete this line once a person has checked the book.
\h MARK
\rem to be checked
\c 1
\s1 A HEADING
\r (Luke 3:1)
\p
\v 1 THE \nd LORD\nd* SPOKE,\f + \fr 1:1 \ft Or said\f* AND
\q2 WE \w HEARD|hear\w* IT.\x - \xo 1:1 \xt Isa 1:1\x*
\v 2-3 \wj COME HOME.
\q1 SIT DOWN.\wj* \fig A boat|src="b.png"\fig*
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_draft_keeps_markers_notes_and_references(run, newline):
    result = run("41MRK.SFM", BOOK.replace("\n", newline))
    assert result.text == DRAFT.replace("\n", newline)
    assert "The <g1>Lord</g1> spoke, and we <g2>heard</g2> it." in result.seen


def test_a_draft_trains_only_without_its_remark(run):
    path = run("a.de.usfm", BOOK).path
    assert (rows(path), skips(path)) == ([], [("machine draft", 10), ("machine draft", 12)])
    path.write_text(re.sub(r"\\rem Machine.*\n", "", DRAFT))
    assert rows(path)[1] == {"de": "COME HOME. SIT DOWN."}


def test_alignments_do_not_cut_a_verse_into_words(run):
    verse = '\\zaln-s |x-strong="G1"\\*\\w We|x-occurrence="1"\\w*\\zaln-e\\*\n\\w sang|strong="G2"\\w*.'
    result = run("a.usfm", f"\\id MRK\n\\c 1\n\\v 1 {verse}\n")
    assert result.text.endswith("\\v 1 WE SANG.\n")
    assert "4 alignments" in result.report.warnings[0]


@settings(seeded, suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(strategies.lists(strategies.sampled_from([*"\\|*~ \na", "//", "\\v 9 ", "\\f*", "<g1>", "</g1>"])))
def test_what_the_model_writes_is_never_a_marker(run, tmp_path_factory, bits):
    def markers(text):
        found = [piece for piece in usfm.pieces(text) if piece.kind is not usfm.Kind.TEXT]
        return sorted(piece.source.strip() for piece in found)

    result = run("a.usfm", BOOK, lambda text: "".join(bits))
    result.path.unlink()
    assert markers(result.text) == markers(DRAFT)


@pytest.mark.parametrize(
    ("content", "message"),
    [("\\lx koer\n", "line 1: a USFM book begins"), (BOOK.replace("\\f*", ""), r"line 9: \\f does not end")],
)
def test_a_broken_book_gets_its_place(run, content, message):
    with pytest.raises(InputError, match=rf"a\.sfm, {message}"):
        run("a.sfm", content)
