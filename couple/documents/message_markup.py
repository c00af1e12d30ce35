"""Finds the syntax in a program's message that the translator's own protection does not know."""

from dataclasses import replace

import regex

from couple.documents.inline import Code, Part, Role, codes, merged, source_of, split

_RANGE = r"(?:\{[\d, ]+\}|[\[\]](?:\d+|\*|-Inf), ?(?:\d+|\*|\+?Inf)[\[\]])"
_MARKUP = regex.compile(
    rf"""
    # Links in reStructuredText and Markdown, BBCode and shortcodes, and emphasis.
    (?<open>(?::[\w:-]{{1,40}}+)?`)(?<inner>[^`<>]{{1,500}}?)(?<close>\s+<[^`<>]+>`_{{0,2}})(?!`)
    |(?<open>!?\[)(?<inner>[^\[\]]{{1,500}})(?<close>\]\((?:[^()]|\([^()]*\)){{1,1000}}+\))
    |(?<open>\[(?<name>[A-Za-z][\w-]*+)(?:[=\ ][^\[\]]*)?\])
        (?<inner>(?s:.){{0,1000}}?)(?<close>\[/(?i:\g<name>)\])
    |(?<![\w*%])(?<open>\*{{1,3}}|___?|_(?=[^_]*\ )|~~)(?<inner>[^\s*_~].{{0,500}}?)(?<![\s*_~])
        (?<close>\g<open>)(?![\w*])
    # Roles, references and substitutions in reStructuredText, and single shortcodes.
    |(?<word>:[\w:-]{{1,40}}+`[^`]+`|`[^`]+`__?|(?<!\S)\|\w+\|(?!\w)
        |\[[a-z][\w-]*+(?:(?:\ [\w-]+)?=[^\[\]]*|\ ?/)\]|(?<=.)\[/?[a-z][\w-]*\]|\[[a-z][\w-]*\](?=.)
    # i18next's and vue-i18n's links to other messages, and Chrome's and Laravel's variables.
        |\$t\([^()]*\)|@(?:\.\w+)?:\w+(?:\.\w+)*|\$\w+\$|(?<![\w:/}})%\uffff]):[A-Za-z_]\w*+(?::(?!\w))?)
    # The bars between plural forms, and Laravel's ranges. `{{0}} files` alone is no such form.
    |(?<wall>\ ?\|\ ?(?:{_RANGE}(?=\ ))?|\A{_RANGE}(?=\ [^|]*\|\ ?{_RANGE}))
    |(?:\{{[^{{}}]*\}}|<[^<>]*>|``[^`]+``|`[^`]+`|\b[a-z]{{2,10}}://\S+)(*SKIP)(*FAIL)
    """,
    regex.VERBOSE,
)
# The text of these is an address or code.
_VERBATIM = {"img", "code", "embed", "video", "audio", "youtube", "email"}
_MAX_DEPTH = 4
_CODE = "\uffff"

# A field of a date pattern: DD, yyyy, PHP's j, or several as in yyyyMMdd.
_FIELD = r"(?:(?:(?<letter>[yYMdDEHhmsSLZ])\g<letter>{1,4}T?)++o?|[yYMdDEHhmsLzZaAjFgGilNPnTK]|Do|jS|zzz+)"
_DATE_PATTERN = regex.compile(rf"(?:{_FIELD}(?![A-Za-z])|'[^']*'|\[[^\[\]]*\]|\\[A-Za-z]|[\s\d,./:()-])++")
_DATE_FIELDS = regex.compile(r"MMM|yyyy|YYYY|dddd|EEE|\b[yYMdDHhjFg]+\b.*\b[A-Za-z]|[A-Za-z]\b.*\b[yYdDj]\b")
# A file's name, a path, a colour, or an identifier in snake case.
_NAME = regex.compile(
    r"[\w/.@-]*\w\w\.[a-z][a-z\d]{1,4}|\.{0,2}/[\w/.#?=&-]+|#\p{AHex}{3,8}|[a-z\d]+(?:_[a-z\d]+){2,}",
    regex.ASCII,
)


def is_literal(text: str) -> bool:
    """Whether a whole message is a value for the program, and no text for its user."""
    is_short = len(text) <= 200
    return is_short and bool(
        _NAME.fullmatch(text) or (_DATE_PATTERN.fullmatch(text) and _DATE_FIELDS.search(text))
    )


def with_markup(parts: list[Part]) -> list[Part]:
    """Makes codes of a message's markup, which may reach over other codes, as in `**{count} files**`."""
    own = codes(parts)
    text = "".join(part.replace(_CODE, "") if isinstance(part, str) else _CODE for part in parts)
    result: list[Part] = []
    for part in _split(text, 0):
        if isinstance(part, Code):
            result.append(replace(part, value=regex.sub(_CODE, lambda _: source_of(next(own)), part.value)))
        else:
            result += split(part, regex.compile(_CODE), lambda _: next(own))
    return result


def _split(text: str, depth: int) -> list[Part]:
    parts: list[Part] = []
    end = 0
    for found in _MARKUP.finditer(text) if depth <= _MAX_DEPTH else ():
        parts.append(text[end : found.start()])
        end = found.end()
        if found["open"] and (found["name"] or "").lower() not in _VERBATIM:
            inner = _split(found["inner"], depth + 1)
            parts += [Code(Role.OPEN, found["open"]), *inner, Code(Role.CLOSE, found["close"])]
        else:
            parts.append(Code(Role.WALL if found["wall"] else Role.WORD, found[0]))
    return merged([*parts, text[end:]])
