"""A Markdown parser whose inline tokens keep their source, and that knows what site generators add."""

import re
from collections import deque
from typing import NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.parser_inline import RuleFuncInlineType
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.utils import is_code_block

from couple.pausing import pause

# Each level of a list counts twice.
MAX_NESTING = 100

# The tags of Liquid and Hugo that enclose code.
_CODE_TAGS = "highlight|codeblock|code|comment|mermaid|katex|math"

# Formulas, templates' variables, footnote marks, wiki links and emoji names stand for words.
_VERBATIM = re.compile(
    rf"\{{%-?\s*({_CODE_TAGS})\b[^\n]{{0,1000}}?\{{%-?\s*end\1\s*-?%\}}"
    rf"|\{{\{{[<%]\s*({_CODE_TAGS})\b[^\n]{{0,1000}}?\{{\{{[<%]\s*/\2\s*[>%]\}}\}}"
    r"|\$\$[^$]+\$\$|\$[^\s$](?:[^$\n]*[^\s$])?\$(?!\d)"
    r"|(?!^\{\{[<%][^{}\n]*\}\}$)\{\{[^\n]{0,500}?\}\}+|\[\^[^\s\]]+\]|\[\[[^\[\]\n]+\]\]"
    r"|(?<!\w):[a-z][a-z0-9_+-]*:(?!\w)",
    re.MULTILINE,
)
# Check boxes, alerts, containers, templates' statements and headings' ids stand apart.
_DIRECTIVE = re.compile(
    r"\A\[[ xX]\] |\A\[![\w-]+\][+-]? *\n?|\A\[TOC\]\Z|^(?::::|///).*\n? *|\n(?::::|///).*\n?"
    r"|^\{\{[<%][^{}\n]*\}\}$|\{%[^\n]{0,500}?%\}|\{[#:][^{}\n]*\}",
    re.MULTILINE,
)
# MkDocs' admonitions and tabs, and the start of code or of a list of snippets.
_BOX = re.compile(r'(?:!!!|\?\?\?\+?|===[!+]*(?= +"))(?: *[\w-]+)*+(?: +"(?P<title>.*)")? *')
_CODE_START = re.compile(rf"(?:\{{%-?|\{{\{{[<%])\s*(?P<name>{_CODE_TAGS})(?![\w-])|;*-+8<-+(?P<file> +\S)?")


def make_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING})
    parser.enable(["table", "strikethrough"]).disable("text_join")
    parser.use(footnote_plugin, inline=False, move_to_end=False).use(deflist_plugin)
    for rule in (_box, _code):
        parser.block.ruler.before(
            "fence", rule.__name__, rule, {"alt": ["paragraph", "reference", "blockquote"]}
        )
    rules = parser.inline.ruler
    rules.before("text", "extensions", _extensions)
    rules.at("backticks", _with_source(rules_inline.backtick))
    for name in ("newline", "escape", "link", "image", "autolink"):
        rules.at(name, _with_source(getattr(rules_inline, name)))
    return parser


class Block(NamedTuple):
    """A paragraph, heading or cell before its inline syntax is parsed, or a block of HTML."""

    # "html_block", or the type of the token that opens it, such as "heading_open".
    kind: str
    content: str
    line: int


class Blocks(list[Token]):
    """Takes the block parser's tokens, and keeps only their text. A table's would take 300 times its size."""

    def __init__(self, parser: MarkdownIt, text: str, references: dict[str, object]) -> None:
        self.found: deque[Block] = deque()
        self.depth = 0
        self._kind, self._last = "", Token("", "", 0)
        parser.block.parse(text, parser, references, self)
        self.append(self._last)

    def append(self, token: Token) -> None:
        """A rule fills a token in after it has added it, so each is read when the next one comes."""
        pause()
        last, self._last = self._last, token
        if last.type in ("inline", "html_block") and last.map and last.content.strip(" \t\n"):
            self.found.append(
                Block(self._kind if last.type == "inline" else last.type, last.content, last.map[0])
            )
        self._kind, self.depth = last.type, max(self.depth, last.level)


def _box(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Parses a MkDocs admonition or tab, with its indented blocks. The admonition plugin lacks tabs."""
    found = _BOX.fullmatch(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line])
    if not found or is_code_block(state, line):
        return False
    if not silent:
        state.push("box_open", "div", 1)
        title = state.push("inline", "", 0)
        title.content, title.map, title.children = found["title"] or "", [line, line + 1], []
        state.blkIndent, outer = state.sCount[line] + 4, state.blkIndent
        state.line = line + 1
        state.md.block.tokenize(state, line + 1, end)
        state.blkIndent = outer
        state.push("box_close", "div", -1)
    return True


def _code(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Passes over code between a template's tags, and over the names of files to include."""
    found = _CODE_START.match(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line])
    if not found or is_code_block(state, line):
        return False
    name, unclosed = found["name"], state.env.setdefault("unclosed", set())
    closer = "$" if found["file"] else rf"(?:\{{%-?\s*end|\{{\{{[<%]\s*/){name}\b" if name else "-8<-"
    if closer in unclosed or not (closed := re.compile(closer, re.M).search(state.src, found.end())):
        unclosed.add(closer)  # or many such lines would take quadratic time
        return False
    if not silent:
        state.line = min(line + 1 + state.src.count("\n", found.end(), closed.start()), end)
    return True


def _extensions(state: StateInline, silent: bool) -> bool:
    # A link's text is skipped silently, and may itself be `[x]`.
    for kind, pattern in () if silent else (("verbatim", _VERBATIM), ("directive", _DIRECTIVE)):
        if (match := pattern.match(state.src, state.pos, state.posMax)) and not _is_link(state, match):
            state.push(kind, "", 0).meta["source"] = match[0]
            state.pos = match.end()
            return True
    return False


def _is_link(state: StateInline, match: re.Match[str]) -> bool:
    return match[0].startswith("[[") and state.src.startswith("(", match.end())


def _with_source(rule: RuleFuncInlineType) -> RuleFuncInlineType:
    def recording(state: StateInline, silent: bool) -> bool:
        start, count, has_spaces = state.pos, len(state.tokens), state.pending.endswith("  ")
        if not rule(state, silent):
            return False
        if silent or len(state.tokens) == count:
            return True
        source, last = state.src[start : state.pos], state.tokens[-1]
        last.meta["source"] = "  " + source if has_spaces and source[0] == "\n" else source
        if rule is rules_inline.autolink:
            del state.tokens[-3:-1], state.tokens_meta[-3:-1]
            last.type, last.nesting = "verbatim", 0
        elif rule is rules_inline.image:
            last.meta["tail"] = _tail(source[2 + len(last.content) :], last.content)
        elif rule is rules_inline.link:
            end = state.md.helpers.parseLinkLabel(state, start, True)
            last.meta["source"] = _tail(state.src[end : state.pos], state.src[start + 1 : end])
            next(token for token in state.tokens[count:] if token.type == "link_open").meta["source"] = "["
        return True

    return recording


def _tail(source: str, label: str) -> str:
    """Turns the end of `[manual]` into `][manual]`, so that the link keeps its address when translated."""
    return f"][{label}]" if source in ("]", "][]") else source
