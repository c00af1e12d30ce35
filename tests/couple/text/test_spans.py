import pytest

from couple.text.spans import Kind, find_spans


def found(text):
    return [text[span.start : span.end] for span in find_spans(text)]


@pytest.mark.parametrize(
    "span",
    [
        *[
            "%s",
            "%d",
            "%1$s",
            "%5.2f",
            "%-10s",
            "%lu",
            "%zd",
            "%.*s",
            "%(name)s",
            "%(a b).1f",
            "%@",
            "%2$@",
            "%%",
        ],
        *["%#@files@", "%1", "%{count}", "%<PRIu64>", "%NAME%", "%Y-%m-%d", "%s/%s", "%d%%", "%(a)s %(b)s"],
        *["{0}", "{}", "{name!r:>10}", "{ $user }", "{n, number, integer}", "{{ user.name }}", "{{{raw}}}"],
        *["{% if a %}", "${HOME}", "$user", "$COUNT$", "[X12X]", "&amp;", "&#160;", "&#xA0;", "\\n"],
        *["<x2/>", "<img src=\"a>b.png\" alt='c'>", "<br />", "<file>", "</b>", "<!-- a <b> -->", "<0/>"],
        *["`git  status`", "``a ` b``", "<code>a < b</code>", '<KBD class="k">Ctrl. C</KBD>'],
        *[
            "https://example.org/a_(b)?lang=en&x=%20#c",
            "www.example.de/a",
            "<https://example.org>",
            "example.com",
        ],
        *["ftp://example.org/{id}/", "https://zh.example.org/wiki/中文", "o.neil+x@mail.example.co.uk"],
        *["<?= $user->name ?>", "<%= name %>", "@garden", "@ann@social.example", "#flowers"],
        *["mailto:a@example.org", "C:\\new\\table.txt"],
        *["😀", "👍🏽", "👨‍👩‍👧", "🇪🇪", "❤️", "❤", "1️⃣", "☝🏿", "🎉🎉", "🏴\U000e0067\U000e0062\U000e007f"],
    ],
)
def test_a_span_is_found_whole_and_without_the_punctuation_around_it(span):
    for frame in ("{}", "See {} now.", "See ({}), now.", "See {}.", "«{}»!", "请看 {}。"):
        assert found(frame.format(span)) == [span]


@pytest.mark.parametrize(
    "text",
    [
        "It is 100% sure, 50%off, or 5 % more.",
        "If a < b and c > d, or x <= 3, I <3 you.",
        "It costs $5, or US$m 2. R&D at AT&T; #1.",
        "© 2020 Acme™, a ↔ b.",
        "Meet me @ 5, e.g. at St. Paul's.",
        "He said {in a low voice} yes.",
        "Use `foo' or `bar' here.",
    ],
)
def test_ordinary_text_has_none(text):
    assert found(text) == []


def test_chinese_text_is_no_part_of_an_address():
    assert found("请写信给a@example.org或访问https://example.org了解") == [
        "a@example.org",
        "https://example.org",
    ]


def test_only_tags_that_close_properly_are_pairs():
    kinds = [span.kind for span in find_spans("<B>a <file> <i>b</b> c</i> <p>d</p> <1>e</1>")]
    pair = [Kind.OPEN, Kind.CLOSE]
    assert kinds == [Kind.OPEN, Kind.WORD, Kind.CLOSE, Kind.POINT, Kind.BREAK, Kind.BREAK, *pair]


def test_which_placeholders_must_keep_their_turn():
    spans = find_spans("%s, %5d, {}, {:d}, %@; %1$s, %(a)s, {0}, {a}, %%, %1, %{a}, ${a}")
    assert [span.positional for span in spans] == [True] * 5 + [False] * 8
