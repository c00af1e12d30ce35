import pytest

from langbins.errors import InputError
from tests.reading import as_rows, rows, write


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
