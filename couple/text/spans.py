"""Spans: the parts of a text that must not be translated, such as placeholders, tags, URLs and emoji."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

import regex

from couple.text import icu

# The scripts that write no spaces between words, for use inside a character class.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
LINE_BREAK = r"\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
_DEEPEST_TAG = 50


class Kind(Enum):
    """What a span is to its sentence."""

    # These stand in the place of a word, so the model must be shown something there.
    WORD = auto()
    ADDRESS = auto()
    # The model reads a sentence as well without these. A wrap is a line break inside a sentence.
    OPEN = auto()
    CLOSE = auto()
    POINT = auto()
    WRAP = auto()
    # No sentence runs over it.
    BREAK = auto()


WORDLIKE = (Kind.WORD, Kind.ADDRESS)


@dataclass(eq=False)
class Span:
    """The characters of a text from `start` to `end`, which must stay as they are."""

    start: int
    end: int
    kind: Kind
    # A placeholder that takes the next argument, as %s does, must keep its turn.
    positional: bool = False
    # For an ICU plural or select: its syntax, with the messages to translate at the odd places.
    parts: tuple[str, ...] = ()


def _braces(depth: int) -> str:
    return r"\{(?:[^{}]" + (f"|{_braces(depth - 1)}" if depth else "") + r")*+\}"


_ATTRIBUTES = r"""(?:\s(?>=\s*"[^"]*+"|=\s*'[^']*+'|[^<>])*?)?"""
_URL_CHARACTER = rf"""(?:(?<=[/=])[{UNSPACED}]++|\([^\s<>()]*\)|\[[^\s<>\[\]]*\]|{_braces(1)}
    |[^\s<>"`()\[\]{{}}“”«»、。，！？；：（）「」{UNSPACED}\p{{Emoji_Presentation}}])"""
# A symbol that Unicode shows as text, such as ©, is an emoji only before U+FE0F, but for a few common ones.
_PICTURE = r"""(?:[\#*0-9]\ufe0f?\u20e3|\p{Extended_Pictographic}(?=[\ufe0f\p{Emoji_Modifier}])
    |[\p{Emoji_Presentation}\U0001f000-\U0001faff❤♥❣☺☹✌☝✔✖⚠☀])
    (?:[\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]|\u200d\p{Extended_Pictographic})*+"""
_EXTENSIONS = (
    "svg|png|jpe?g|gif|webp|pdf|txt|csv|json|ya?ml|toml|xml|html?|css|js|py|md|zip|docx?|xlsx?|mp[34]"
)
_SPAN = regex.compile(
    rf"""
    (?<code><(?<element>(?i:code|kbd|samp|pre|script|style)){_ATTRIBUTES}>(?s:.){{0,10000}}?</(?i:\g<element>)>
        |(?<!`)(?<ticks>``++).{{1,1000}}?(?<!`)\g<ticks>(?!`)|`[^`\n]{{1,1000}}(?<!\s)`)
    |(?<point><!--(?s:.){{0,10000}}?-->|<![A-Za-z][^<>]*+>|<\?(?!=|php\s+echo)(?s:.){{0,1000}}?\?>|(?:{_PICTURE})++
        # A footnote's number, which would otherwise be read as a part of its word.
        |(?<=\p{{Ll}}{{4}}[.,]?)<(?<raised>sup|g\d+)>\d{{1,3}}</\g<raised>>)
    |(?<address><(?&link)>|(?<link>
        (?<![A-Za-z\d])(?i:[a-z][a-z\d+]{{1,15}}://|www\.|mailto:){_URL_CHARACTER}+(?<![.,;:!?'’*…])
        |(?<![A-Za-z\d._+-])[\p{{Latin}}\d._+-]{{1,64}}@(?:[\p{{Latin}}\d-]++\.)+\p{{Latin}}{{2,}}
        |(?<![A-Za-z\d.-])(?:[a-z\d-]++\.){{1,8}}(?:com|org|net|edu|gov|io)(?![A-Za-z\d])
            (?:/{_URL_CHARACTER}*(?<![.,;:!?'’*…]))?
        |\b[A-Z]:\\[^\s<>"”»]*(?<![.,;:!?'’)。])))
    |(?<tag><(?<closing>/)?(?<name>[A-Za-z][\w:.-]*+|\d++(?=/?>)){_ATTRIBUTES}(?<empty>/)?>)
    |(?<icu>{icu.CHOICE})
    |<\?(?s:.){{0,1000}}?\?>|<%(?s:.){{0,1000}}?%>
    |(?<![\w./-])[A-Za-z\d_./-]{{1,100}}\.(?:{_EXTENSIONS})(?![\w-])
    |(?<![\w&/@\#])(?:@[A-Za-z]\w++(?:@[\w-]++(?:\.[\w-]++)+)?|\#\p{{L}}\w\w++)
    |(?<placeholder>[$%]?(?!\{{\p{{L}}+(?:\ \p{{L}}+){{2}}){_braces(2)}
        |\[X\d+X\]|(?<!\w)\$[A-Za-z_]\w*+\$?|&(?:[A-Za-z][A-Za-z\d]{{1,30}}|\#\d{{1,7}}|\#[xX]\p{{AHex}}{{1,6}});
        |%%|%\#@\w+@|%\([^()]{{1,100}}\)[-+\#0]*+[\d.]*+[A-Za-z]|(?<!\d)%(?:[A-Z_]{{2,}}%|<\w+>[a-z]?
            |(?:\d+\$)?[-+\#0']*+(?:\d++|\*)?(?:\.(?:\d++|\*))?(?:(?:hh|ll|[hlLqjzt])[diouxXfFeEgGcs]|[A-Za-z@])
            |[1-9](?!\d)))
    |(?<escape>(?:\\[nrt])++)
    """,
    regex.VERBOSE,
)
_POSITIONAL = regex.compile(r"%(?![(%{<\[]|\d+\$|\d$|#@|\w+%).+|\{(?:[:!].*)?\}")
_BLOCK_ELEMENT = regex.compile(
    r"(?i)br|hr|p|div|h[1-6]|[uod]l|li|d[td]|table|t[rdh]|thead|tbody|tfoot|caption|blockquote|section|article"
    r"|header|footer|nav|aside|main|figure|figcaption|html|head|body|title|form|option|details|summary"
)
# What may lie between the parts of one value, as in %H:%M or %(first)s %(last)s.
_JOINT = regex.compile(r" ?|[-/:._=@+×]{1,3}")
_LAYOUT = regex.compile(rf"(?<!\s)[^\S\t{LINE_BREAK}]*+[\t{LINE_BREAK}][\s{LINE_BREAK}]*+")
_WRAPPED = regex.compile(rf"(?<=[^{LINE_BREAK}]{{29}}[^\p{{STerm}}:]) *\r?\n[ \t]*(?=\p{{Ll}})")


def find_spans(text: str, *, plural: bool = False) -> list[Span]:
    """Finds a text's spans, in order and not nested. With `plural`, `#` is the count of an ICU plural."""
    spans = _paired(list(_found(text)))
    if plural:
        spans = _with(
            spans, (Span(found.start(), found.end(), Kind.WORD) for found in regex.finditer("#", text))
        )
    joined: list[Span] = []
    for span in spans:
        last = joined[-1] if joined else None
        if last and _is_value(last) and _is_value(span) and _JOINT.fullmatch(text, last.end, span.start):
            joined[-1] = Span(last.start, span.end, Kind.WORD, last.positional or span.positional)
        elif last and (last.kind, span.kind, last.end) == (Kind.OPEN, Kind.CLOSE, span.start):
            joined[-1] = Span(last.start, span.end, Kind.POINT)  # An empty element, such as an icon.
        else:
            joined.append(span)
    return joined


def with_layout(spans: list[Span], text: str) -> list[Span]:
    """Adds the line breaks and tabs, with the spaces around them. A long line may wrap into the next."""
    breaks = (
        Span(found.start(), found.end(), Kind.WRAP if _WRAPPED.match(text, found.start()) else Kind.BREAK)
        for found in _LAYOUT.finditer(text)
    )
    return _with(spans, breaks)


def _with(spans: list[Span], others: Iterator[Span]) -> list[Span]:
    kept: list[Span] = []
    for span in sorted([*spans, *others], key=lambda span: span.start):
        if not kept or kept[-1].end <= span.start:
            kept.append(span)
    return kept


def _is_value(span: Span) -> bool:
    return span.kind is Kind.WORD and not span.parts


def _found(text: str) -> Iterator[tuple[Span, regex.Match[str]]]:
    end = 0
    while found := _SPAN.search(text, end):
        yield (span := _span(found)), found
        end = span.end


def _span(found: regex.Match[str]) -> Span:
    text, (start, end) = found.string, found.span()
    if found["icu"] and (choice := icu.choice_at(text, start)):
        cuts = [
            start,
            *(cut for each in choice.options.values() for cut in (each.start, each.end)),
            choice.end,
        ]
        return Span(start, choice.end, Kind.WORD, parts=tuple(text[a:b] for a, b in pairwise(cuts)))
    if found["placeholder"]:
        return Span(start, end, Kind.WORD, positional=_POSITIONAL.fullmatch(found[0]) is not None)
    if found["escape"] or (found["tag"] and _BLOCK_ELEMENT.fullmatch(found["name"])):
        return Span(start, end, Kind.BREAK)
    return Span(start, end, Kind.ADDRESS if found["address"] else Kind.POINT if found["point"] else Kind.WORD)


def _paired(found: list[tuple[Span, regex.Match[str]]]) -> list[Span]:
    """Marks the tags that open and close properly. An unclosed one, as in `<file>`, stands for a word."""
    unclosed: list[tuple[Span, str]] = []
    for span, match in found:
        if not match["tag"] or match["empty"] or span.kind is Kind.BREAK:
            continue
        name = match["name"].lower()
        if not match["closing"]:
            unclosed.append((span, name))
            continue
        names = [opened for _, opened in unclosed[-_DEEPEST_TAG:]]
        if name not in names:
            span.kind = Kind.POINT
            continue
        del unclosed[len(unclosed) - names[::-1].index(name) :]
        opening, _ = unclosed.pop()
        deep = len(unclosed) >= _DEEPEST_TAG
        opening.kind, span.kind = (Kind.POINT, Kind.POINT) if deep else (Kind.OPEN, Kind.CLOSE)
    return [span for span, _ in found]
