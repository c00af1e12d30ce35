import html
import re

import pytest
from markdown_it import MarkdownIt

TEXT = """---
title: front matter
---
# «a heading» {#id} #

«another»
=======

«a sentence with» _«stress»_, `code`, **«strong» ~~«old»~~** «words»
«that runs on to» [«a link»](/a_b "«its title»") «and» [«another»][ref].
«See» <https://example.org> «or» https://example.org/a_b, ![«a cat»](cat.png)[^1] «for» $x_1$ \\* «2».

> [!NOTE]
> «quoted text that»
> «goes on»
>
> 1. [x] «a task»\\
>    «Next line»

| «name» | «kind» |
| ---- | ---- |
| `a\\|b` «or» \\| | «name» |
| «short» |

```python
print("code")
```

    indented code

<div align="center">
  <img src="a.png" alt="«a logo»">
  <b>«bold»</b>
</div>

«press» <kbd>ctrl</kbd> «and» <b>«hold»</b> {{ some_name }}

!!! note
    «an admonition»

???+ warning inline "«a title»"

    «its text»

    === "«a tab»"
        - «an item»

        «more»
    === "«the next»"

            code in a tab

--8<-- "parts/a.md"
«after a snippet»

--8<--
parts/b.md
--8<--

{% highlight ruby %}
puts "code"

puts "more"
{% endhighlight %}

«before»
{{< highlight go >}}
fmt.Println("code")
{{< /highlight >}}

{{< note >}}
«in a shortcode, with» {% highlight c %}some code{% endhighlight %}
{{< /note >}}

> [!faq]- «a callout»
> «its own text»

«a term»
: «what it means»

[ref]: /address "title"

[^1]: «a footnote»
[^2]: «word»

    «a second paragraph»
"""


def text(change):
    parts = TEXT.replace("»", "«").split("«")
    return "".join(change(part) if index % 2 else part for index, part in enumerate(parts))


def rendered(source):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source)


def test_only_the_text_changes(run):
    assert run("a.md", text(str), str).text == text(str)
    result = run("a.md", text(str))
    assert result.text == text(str.upper)
    assert {"quoted text that goes on", "a callout", "a term", "in a shortcode, with <x1/>"} <= set(
        result.seen
    )
    assert (
        "a sentence with <g1>stress</g1>, <x2/>, <g3>strong <g4>old</g4></g3> words that runs on to "
        "<g5>a link</g5> and <g6>another</g6>."
    ) in result.seen


def test_a_deep_list_is_translated_to_its_end(run):
    source = "".join(f"{'  ' * level}- item\n" for level in range(30))
    assert run("a.md", source).text == source.upper()


def test_a_heading_that_is_linked_to_keeps_its_anchor(run):
    model = {"First steps": "Anfang", "More": "Mehr", "go": "los"}
    result = run("a.md", "# First steps\n\n# More\n\n[go](#first-steps)\n", model)
    assert result.text == '# <a id="first-steps"></a>Anfang\n\n# Mehr\n\n[los](#first-steps)\n'


def test_an_unclosed_tag_ends_with_its_paragraph(run):
    assert run("a.md", "the <code> tag\n\nmore").text == "THE <code> tag\n\nMORE"


def test_a_link_that_is_named_by_its_text_keeps_its_address(run):
    assert run("a.md", "[a][]\n\n[a]: /a", str).text == "[a][]\n\n[a]: /a"
    result = run(
        "a.md",
        "see [manual] or [guide][]\n\n[manual]: /m\n[guide]: /g\n",
        lambda t: t.replace("ui", "").replace("nu", ""),
    )
    assert rendered(result.text) == '<p>see <a href="/m">maal</a> or <a href="/g">gde</a></p>\n'


@pytest.mark.parametrize(
    "answer",
    [
        "# a",
        "1. a",
        "- a",
        "> a",
        "---",
        "===",
        "*a* _b_ `c` ~~d~~",
        "[a](b) ![c](d)",
        "<b>a</b> &amp;",
        "a | b \\",
        "a #",
        "```",
        "[a]: b",
    ],
)
@pytest.mark.parametrize("source", ["word", "# word", "- word", "|word|\n|-|", "**word**", "word\nword"])
def test_what_the_model_writes_stays_text(run, source, answer):
    result = run("a.md", source, lambda text: " ".join([answer] * len(text.split())))
    expected = rendered(source).replace("word", html.escape(answer, quote=False))
    assert rendered(result.text).split() == expected.split()


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("x<g1>y</g1>z <g2>l</g2>", 'x<em>y</em>z <a href="u">l</a>'),
        ("x<g1>(y)</g1>z!<g2>l</g2>", 'x<em>(y)</em>z!<a href="u">l</a>'),
    ],
)
def test_emphasis_survives_any_neighbours(run, answer, expected):
    assert rendered(run("a.md", "a _b_ [c](u)", lambda _: answer).text) == f"<p>{expected}</p>\n"


def test_the_projects_own_manual_keeps_its_structure(run, request):
    source = (request.config.rootpath / "README.md").read_text()
    result = run("a.md", source, lambda text: re.sub(r"\b[a-z]{4,}", lambda word: word[0][::-1], text))
    tags = [re.findall(r"<code.*?</code>|</?\w+", rendered(t), re.DOTALL) for t in (source, result.text)]
    assert tags[0] == tags[1]
    assert result.text != source
