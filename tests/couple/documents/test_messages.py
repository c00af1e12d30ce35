import json

import pytest

from tests.couple.documents.test_po import compiled


@pytest.fixture
def message(run):
    def message(text, *arguments):
        result = run("a.json", json.dumps({"key": text}), *arguments)
        return json.loads(result.text)["key"], result.seen

    return message


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("open «:file» at 10:30, note: now", ["open <x1/> at 10:30, note: now"]),
        ("«{0}» no cars«|{1}» a car«|[2,*] :count» cars", ["no cars", "a car", "<x1/> cars"]),
        ("car|cars", ["car", "cars"]),
        ("«{0}» cars", ["{0} cars"]),
        ("see [the map]«(maps/a_(b).md)» and **go *now* home**",
         ["see <g1>the map</g1> and <g2>go <g3>now</g3> home</g2>"]),
        ("go «[url=/a]»to «[B]»town«[/b][/url]» now", ["go <g1>to <g2>town</g2></g1> now"]),
        ('add «[slides id="4"]» or «[img]a/cat[/img]» here', ["add <x1/> or <x2/> here"]),
        ("see `the map «<maps/a>»`_, «:ref:»`help «<faq>»` or «:class:`map`»",
         ["see <g1>the map</g1>, <g2>help</g2> or <x3/>"]),
        ("2 * 3 * 4 is no file_name_here", ["2 * 3 * 4 is no file_name_here"]),
        ("[untitled]", ["[untitled]"]),
        ("«{n, plural, other {»**# new** cars«}}»", ["<g1><x2/> new</g1> cars"]),
    ],
)  # fmt: skip
def test_syntax_stays_and_the_words_between_are_translated(message, shout, text, seen):
    pieces = text.replace("»", "«").split("«")
    expected = "".join(piece if at % 2 else piece.upper() for at, piece in enumerate(pieces))
    assert message("".join(pieces), shout, "ja") == (expected, seen)


@pytest.mark.parametrize(
    "text",
    ["YYYY-MM-DD", "EEE, d MMM yy", "h:mm a", "F jS, Y", "N j, Y, P", "MMMM", "MMM Do [at] HH:mm", "yyyyMMdd",
     "d 'of' MMMM", "m/d/Y", "arrow-up.svg", "img/logo.webp", "/help/start", "#ffaa00"],
)  # fmt: skip
def test_a_date_pattern_or_a_files_name_stays(message, text):
    assert message(text) == (text, [])


@pytest.mark.parametrize("text", ["Add", "Do", "May", "A day", "N/A", "e.g.", "Wait...", "and/or", "[Add] a"])
def test_a_short_message_is_no_pattern(message, text):
    assert message(text)[1]


@pytest.mark.parametrize(
    ("text", "model", "expected"),
    [
        ("&Print...", {"Print...": "Drucken..."}, "&Drucken..."),
        ("E&xport %s", {"Export %s": "%s exportieren"}, "%s e&xportieren"),
        ("&Send %s", {"Send %s": "%s laden"}, "%s &laden"),
        ("New _Tab", {"New Tab": "Neuster Tab"}, "Neuster _Tab"),
        ("Op_tions", {"Options": "Wahl"}, "_Wahl"),
        ("&Cut && Paste", {"Cut & Paste": "Cut & Einfügen"}, "&Cut && Einfügen"),
        ("Cut && Paste", {"Cut & Paste": "Aus & Ein"}, "Aus && Ein"),
        ("~Open...", {"Open...": "打开..."}, "打开(~O)..."),
        ("R&D &amp; user_name", {"R&D &amp; user_name": "F&E &amp; user_name"}, "F&E &amp; user_name"),
    ],
)
def test_an_access_key_is_hidden_from_the_model_and_put_back(message, text, model, expected):
    assert message(text, model)[0] == expected


@pytest.mark.parametrize(
    ("flag", "text", "written", "expected"),
    [
        ("c-format", "half of %s", "50 % de %s, 5%d'eux", "50 %% de %s, 5%%d'eux"),
        ("python-format", "%(a)s is 5%%", "%(a)s 5%% 6%", "%(a)s 5%% 6%%"),
        ("java-format", "don''t open {0}", "n'ouvre l'<x1/> {", "n''ouvre l''{0} '{'"),
        ("python-brace-format", "open {a}", "l'{a} {b} }", "l'{a} {{b}} }}"),
        ("no-c-format", "5% off", "5 % de", "5 % de"),
    ],
)
def test_a_message_is_escaped_as_its_flag_says(run, flag, text, written, expected):
    result = run("a.po", f'#, {flag}\nmsgid "{text}"\nmsgstr ""\n', lambda _: written)
    assert compiled(result).gettext(text) == expected
    assert "''" not in result.seen[0]


def test_every_default_message_is_icu(run):
    source = json.dumps({"a": {"defaultMessage": "Open the {item}"}})
    assert "l''{item}, c'est" in run("a.json", source, lambda _: "Ouvrir l'<x1/>, c'est").text
