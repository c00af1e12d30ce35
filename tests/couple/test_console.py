import pytest

from couple.console import printable, say, show_table


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b]0;title\x07", r"\x1b]0;title\x07"),
        ("a\rb\x9b2J", r"a\rb\x9b2J"),
        ("\u202edcba\u2066", r"\u202edcba\u2066"),
        ("caf\udce9.txt", r"caf\udce9.txt"),
    ],
)
def test_characters_that_would_act_are_spelled_out(text, shown):
    assert printable(text) == shown


def test_joiners_and_direction_marks_belong_to_the_text():
    text = "می\u200cخواهم שלום\u200f क्\u200dष"
    assert printable(text) == text


def test_markup_and_emoji_codes_stay_text(capsys):
    text = "[red]a[/blue] :smile: [link=x]\x1b[2J"
    say(text)
    show_table(text, [text], [[text]])
    assert capsys.readouterr().err.count(r"[red]a[/blue] :smile: [link=x]\x1b[2J") == 4


def test_numbers_line_up_and_rows_beyond_the_most_are_counted(capsys):
    show_table("Bins", ["name", "rows"], [("a", 12345), ("bb", 7), ("c", 1), ("d", 2)], results=True, most=2)
    lines = capsys.readouterr().out.splitlines()
    assert lines == ["Bins", "  name    rows", "  a     12,345", "  bb         7", "  and 2 more", ""]
