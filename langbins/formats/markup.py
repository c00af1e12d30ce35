"""Reads the units of an XML file one by one, and their text without its inline markup."""

import html
import re
from collections.abc import Iterable, Iterator, Set
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from langbins.corpus import Corpus
from langbins.errors import InputError
from langbins.formats.text import MAX_LINE, declared_encoding, read_blocks, too_long

Element = Any  # lxml's, which is imported only when a file needs it

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
MAX_DEPTH = 256
# Stands for a character that XML forbids. Tools write those all the same, and each would end the parsing.
FORBIDDEN = "\ufdd0"
FORBIDDEN_REASON = "control character"
# The content of an inline code that parts two words.
BREAK = re.compile(rf"\s*<(?:\w+:)?(?:br|tab|cr)\b|(?:[\s{FORBIDDEN}]+|(?:\\[nrt])+|&nbsp;)\Z", re.IGNORECASE)

ENCODING = rb"""\A\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)"""
_DECLARATION = re.compile(r"\A[\s\ufeff]*<\?xml\s[^>]*>")
_ROOT = re.compile(
    r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*+<(?:[\w.-]+:)?([\w.-]+)", re.S
)
# These hold the original document's own markup, which is not text to translate.
_CODES = {"bpt", "ept", "ph", "it", "ut", "x", "bx", "ex", "sc", "ec"}
_BREAK_TYPES = {"lb", "xlf:lb", "pb", "xlf:pb", "x-tab", "x-br"}
_MEMOQ_CODE = re.compile(r'\s*<mq:(ch|rxt)\b.*?\bval="([^"]*)"', re.DOTALL)
_DELETIONS = ("x-sdl-deleted", "x-sdl-feedback-deleted")
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCE = re.compile(r"&#(?:x([0-9a-fA-F]{1,8})|([0-9]{1,8}));")


def root_name(text: str) -> str | None:
    match = _ROOT.match(text)
    return match and match[1]


def units(corpus: Corpus, root: str, *tags: str) -> Iterator[Element]:
    """Streams the elements with these names, in any namespace unless they have one, and frees each."""
    from lxml import etree

    blocks = _blocks(corpus, root)
    try:
        for _, element in etree.iterparse(
            SimpleNamespace(read=lambda size: next(blocks, "").encode()),
            tag=[tag if "}" in tag else "{*}" + tag for tag in tags],
            huge_tree=True,  # Trados embeds the whole original document as one text
            # `_blocks` lets none be declared. With False, lxml would hide the error for `&nbsp;`.
            resolve_entities="internal",
            remove_comments=True,
            remove_pis=True,
        ):
            yield element
            _free(element)
    except etree.XMLSyntaxError as error:
        cause = str(error.msg).split(", line ")[0].strip()
        raise InputError(
            f"{corpus.path}, line {error.lineno}: not well-formed XML ({cause}). "
            "Correct it, or export the file again."
        ) from None


def text_of(element: Element | None, path: Path, breaks: Set[str] = frozenset()) -> str:
    """Returns a segment's text without its markup. `breaks` are the ids of codes that part two words."""
    if element is None:
        return ""
    text = "".join(_pieces(element, path, breaks, depth=0))
    if len(text) > MAX_LINE:
        raise too_long(path, element.sourceline)
    return text


def is_break(code: Element) -> bool:
    """Whether a code stands for a line break or a tab, and so has to become a space."""
    kinds = {code.get("type"), code.get("ctype"), code.get("subType")}
    content = code.text or code.get("equiv-text") or code.get("equiv") or ""
    return bool(kinds & _BREAK_TYPES or BREAK.match(content))


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _blocks(corpus: Corpus, root: str) -> Iterator[str]:
    """Yields the decoded file without its declaration, which editors leave stale when they re-encode."""
    path = corpus.paths[0]
    blocks = read_blocks(path, corpus.encoding or declared_encoding(path, ENCODING))
    head = _DECLARATION.sub(lambda match: "\n" * match[0].count("\n"), next(blocks, ""))
    start = _ROOT.match(head)
    if not start or start[1] != root:
        raise InputError(f"{path} is empty or does not begin with <{root}>. Export it again.")
    if "<!ENTITY" in start[0]:
        raise InputError(f"{path} has <!ENTITY> declarations, and entities are not expanded. Write them out.")
    return _marking_forbidden(chain([head], blocks))


def _marking_forbidden(blocks: Iterable[str]) -> Iterator[str]:
    def marked(reference: re.Match[str]) -> str:
        point = int(reference[1], 16) if reference[1] else int(reference[2])
        return FORBIDDEN if point > 0x10FFFF or _CONTROL.match(chr(point)) else reference[0]

    rest = ""
    for block in blocks:
        # A reference may be cut in two by a block's end.
        text = _REFERENCE.sub(marked, rest + _CONTROL.sub(FORBIDDEN, block))
        text, rest = text[:-12], text[-12:]
        if text:
            yield text
    yield rest.rstrip(FORBIDDEN)  # DOS's end of file


def _pieces(element: Element, path: Path, breaks: Set[str], depth: int) -> Iterator[str]:
    if depth > MAX_DEPTH:
        raise InputError(
            f"{path}, line {element.sourceline}: nested over {MAX_DEPTH} levels deep. Correct it."
        )
    yield element.text or ""
    for child in element:
        name = local_name(child)
        if name in _CODES:
            yield " " if is_break(child) or (name == "x" and child.get("id") in breaks) else _character(child)
        elif name == "cp":
            yield _code_point(child.get("hex", ""))
        elif child.get("mtype") not in _DELETIONS and child.get("{MQXliff}tctype") != "del":
            yield from _pieces(child, path, breaks, depth + 1)
        yield child.tail or ""


def _character(code: Element) -> str:
    """Returns the character for one of memoQ's codes: a line break, a tab or a special character."""
    match = _MEMOQ_CODE.match(code.text or "")
    if not match:
        return ""
    value = html.unescape(match[2])
    return " " if BREAK.match(value) else value if match[1] == "ch" else ""


def _code_point(digits: str) -> str:
    try:
        return chr(int(digits, 16)).encode().decode()
    except (ValueError, OverflowError):
        return "\ufffd"


def _free(element: Element) -> None:
    element.clear()
    for node in (element, *element.iterancestors()):
        while node.getparent() is not None and node.getprevious() is not None:
            del node.getparent()[0]
