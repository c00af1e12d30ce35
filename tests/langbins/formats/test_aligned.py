import pytest

from langbins.errors import InputError
from tests.reading import as_rows, rows, skips, write


@pytest.mark.parametrize("inside", ["\u2028", "\u2029", "\x85", "\x0c", "\r", "\t"])
def test_only_a_line_feed_ends_a_line(tmp_path, inside):
    files = write(tmp_path / "a.en", f"a\nb{inside}b\nc\n"), write(tmp_path / "a.et", "A\nB\nC")
    assert rows(*files) == as_rows([("a", "A"), (f"b{inside}b", "B"), ("c", "C")])


def test_unequal_files_are_named_with_their_counts(tmp_path):
    with pytest.raises(InputError, match=r"a\.en has 4, .*a\.et has 6"):
        rows(write(tmp_path / "a.en", "a\n" * 4), write(tmp_path / "a.et", "a\n" * 4 + "\nb\n"))


def test_blank_lines_keep_the_alignment_and_may_trail(tmp_path):
    files = write(tmp_path / "a.en", "a\n\nc\n"), write(tmp_path / "a.et", "A\nB\n\n\n \n")
    assert rows(*files) == as_rows([("a", "A"), ("", "B"), ("c", "")])


def test_one_file_is_monolingual_whatever_its_punctuation(tmp_path):
    lines = ['"Yes, so"', "{0}, then", "<b>no</b>, not"]
    path = write(tmp_path / "notes.txt", "\n".join(lines))
    assert rows(path, languages=["en"]) == [{"en": line} for line in lines]
    with pytest.raises(InputError, match="does not say its language"):
        rows(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.en.srt", "\ufeff1\r\n00:00:01,000 --> 00:00:02,500\r\nHello,\r\n", "subtitles"),
        ("a.en", "\n0:00:01.000,0:00:02.500\nHello\n", "subtitles"),
        ("a.en.vtt", "WEBVTT\n\n00:01.000 --> 00:02.500\nHello\n", "subtitles"),
        ("a.en.ass", "[Script Info]\nTitle: A\n", "subtitles"),
        ("a.en.xml", '<?xml version="1.0"?>\n<dataset>\n<seg id="1">Hello</seg>', "markup"),
        ("a.en.html", "<html>\n<p>Hello</p>\n", "markup"),
    ],
)
def test_lines_that_are_not_segments_are_refused_however_the_file_is_given(tmp_path, name, content, cause):
    path = write(tmp_path / name, content)
    for arguments, languages in [([path], []), ([path], ["en", "et"]), ([f"en={path}", f"et={path}"], [])]:
        with pytest.raises(InputError, match=f"{name} .*{cause}"):
            rows(*arguments, languages=languages)


def test_a_talks_tags_are_not_sentences(tmp_path):
    english = write(tmp_path / "train.tags.en-et.en", "<talkid>1</talkid>\nHello.\n")
    estonian = write(tmp_path / "train.tags.en-et.et", "<talkid>1</talkid>\nTere.\n")
    assert (rows(english, estonian), skips(english, estonian)) == (
        as_rows([("Hello.", "Tere.")]),
        [("markup", 1)],
    )
