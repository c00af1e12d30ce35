import lxml.etree
import lxml.html
import pytest

from couple.documents import translate_html

PAGE = """<!DOCTYPE html>
<html lang=en><head><meta charset="utf-8"><title>«the shop»</title>
<meta name="description" content="«good things»"><meta name="viewport" content="width=device-width">
<style>p > a { color: red }</style><script>if (a < b) say("<p>hello</p>")</script></head>
<body><!-- a comment -->
<p class='x'>«fish» &amp; <A HREF="/a b" title="«a link»">«chips»</A> «are»
   «sold with» <kbd>ctrl <b>c</b></kbd> «by» <span translate="no">acme <i>inc</i></span>.
<p translate=no>first<p>«second» <img src=a.png alt="«a cat»"> <q lang="fr">bonjour</q>
<ul><li class="notranslate">one<li>«two»<br>«2 roads»</ul>
<div translate="no">no <p translate="yes">«yes»</p></div>
<pre>as it
is</pre><input type=submit value="«send»"><input name=q value="keep" placeholder="«search»">
<p>{% if a > b %}«hello» {{ user|name }}{% endif %}</p><svg><text>label</text></svg>
&copy; 2020 <a href="unclosed
"""


def page(change):
    parts = PAGE.replace("»", "«").split("«")
    return "".join(change(part) if index % 2 else part for index, part in enumerate(parts))


def test_only_the_text_changes(run):
    assert run("a.html", page(str), str).text == page(str).replace("lang=en", 'lang="de"')
    result = run("a.html", page(str))
    assert result.text == page(str.upper).replace("lang=en", 'lang="de"')
    assert "fish & <g1>chips</g1> are sold with <x2/> by <x3/>." in result.seen


def test_the_direction_follows_the_language(run):
    assert run("a.html", "<html><p>a", target="ar").text == '<html lang="ar" dir="rtl"><p>A'
    assert run("a.html", '<html dir=rtl lang="ar">', source="ar").text == '<html dir="ltr" lang="de">'


@pytest.mark.parametrize(
    "content",
    [
        '<html><meta http-equiv="Content-Type" content="text/html; charset=windows-1252"><p>é'.encode(
            "cp1252"
        ),
        b"<html><p>&eacute;",
        "<html><p>é".encode("utf-16"),
    ],
)
def test_the_page_is_read_back_in_its_encoding(run, content):
    assert (
        lxml.html.document_fromstring(run("a.html", content, lambda text: text + "Ж").data).findtext(".//p")
        == "éЖ"
    )


def test_what_the_model_writes_stays_text():
    answer = '"><script>x</script> &amp; {{ y }}'
    [text] = translate_html(["<p title=a>b</p>"], lambda texts: [answer] * len(texts))
    root = lxml.html.fromstring(text)
    assert (root.text, root.attrib, len(root)) == (answer, {"title": answer}, 0)
    assert "{{" not in text


def test_fragments_share_one_batch():
    batches = []

    def translate(texts):
        batches.append(texts)
        return [text.upper() for text in texts]

    fragments = ["a <b>b", "", "c</i> d", "<code>e", "r&d"]
    assert translate_html(fragments, translate) == ["A <b>B", "", "C</i> D", "<code>e", "R&amp;D"]
    assert len(batches) == 1


@pytest.mark.parametrize(
    ("source", "seen", "expected"),
    [
        (
            '<option selected>red\n "wine"<option value=t>tea</option><input type=submit name=go value=save>',
            ['red "wine"', "tea"],
            '<option selected value="red &quot;wine&quot;">RED\n "WINE"<option value=t>TEA</option>'
            "<input type=submit name=go value=save>",
        ),
        (
            '<b class="x material-icons-round">mail</b> write or press <mat-icon>send</mat-icon> now',
            ["write or press <x1/> now"],
            '<b class="x material-icons-round">mail</b> WRITE OR PRESS <mat-icon>send</mat-icon> NOW',
        ),
        (
            "hi <a href=a>@<b>ann</b></a>, see <a href=b><i>www.</i><i>example.org/a</i>b</a> now",
            ["hi <x1/>, see <x2/> now"],
            "HI <a href=a>@<b>ann</b></a>, SEE <a href=b><i>www.</i><i>example.org/a</i>b</a> NOW",
        ),
        ("<a>news</a>\n<a>our team</a> | <a>shop</a>", ["news", "our team", "shop"], None),
        ("see <a>old</a> <a>maps</a>", ["see <g1>old</g1> <g2>maps</g2>"], None),
        (
            '<?php if ($a > 1): ?>hi <?= $u->name ?>!<img alt="of <%= f("a") %>" src="<?= g("b") ?>">',
            ["of <x1/>", "hi <x1/>!<x2/>"],
            '<?php if ($a > 1): ?>HI <?= $u->name ?>!<img alt="OF <%= f("a") %>" src="<?= g("b") ?>">',
        ),
    ],
)
def test_what_a_browser_or_a_server_reads_stays(run, source, seen, expected):
    result = run("a.html", source)
    assert (result.seen, result.text) == (seen, expected or source.upper().replace("A>", "a>"))


def test_xhtml_stays_well_formed(run):
    result = run("a.xhtml", '<?xml version="1.0"?><html><p>ten&#160;days</p></html>')
    assert lxml.etree.fromstring(result.data).findtext("p") == "TEN\xa0DAYS"
