"""SRT and WebVTT subtitles. Each cue's text is replaced in place: pysubs2 drops ids, settings and notes."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from couple.documents.inline import (
    Code,
    Part,
    Role,
    codes,
    ends_sentence,
    merged,
    pairs,
    split,
    text_of,
    write,
)
from couple.documents.job import Job
from couple.documents.text import Edit, TextFile, splice
from langbins.errors import InputError

_TIME = r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[,.:](\d{1,3}))?"
_TIMING = re.compile(rf"^[ \t]*{_TIME}[ \t]*--?>[ \t]*{_TIME}.*\n?", re.MULTILINE)
_NEXT_NUMBER = re.compile(r"(?:\A|\n)[ \t\ufeff]*\d+[ \t]*\n+\Z")
_TAG = re.compile(r"<(/?)([a-zA-Z]+)[^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\}")
_SPEAKER = re.compile(r"\s*(?:[-–—‐](?!\d)|>>|[♩♪♫♬]+)\s*")
_NOTES = re.compile(r"\s?(?<![♩♪♫♬])[♩♪♫♬]++\s*+\Z")
_OPENING_DOTS = re.compile(r"\s*(?:\.{2,}|…) ?")
_CLOSING_DOTS = re.compile(r" ?(?:\.{2,4}|…)\s*\Z")
_NEW_TURN = re.compile(r"\s*(?:[\[(]|[A-Z][A-Z .]+:)")
_CLOSED = tuple("])♩♪♫♬")
# Subtitles without punctuation would be one endless sentence.
_MAX_PAUSE = 2.0
_MAX_LENGTH = 250
_ROLLING_LINES = 4


@dataclass(eq=False)
class _Cue:
    start: int
    end: int
    times: tuple[float, float]
    lines: list[list[Part]]

    @property
    def text(self) -> str:
        return " ".join(map(text_of, self.lines))


def translate(job: Job) -> bytes:
    file = TextFile(job)
    is_vtt = file.text.lstrip().startswith("WEBVTT") or job.path.suffix.lower() == ".vtt"
    cues, repeats = _without_repeats([cue for cue in _cues(job, file.text, is_vtt) if cue.lines], file.text)
    groups = list(_groups(cues))
    segments = [job.segments.add(list(_parts(group))) for group in groups]
    job.segments.translate()
    texts: dict[_Cue, str] = {}
    for group, segment in zip(groups, segments, strict=True):
        if segment.changed:
            texts.update(zip(group, _texts(segment.parts, group, is_vtt), strict=True))
    for repeat, first in repeats.items():
        if first in texts:
            has_tags = _TAG.search(file.text, repeat.start, repeat.end)
            texts[repeat] = texts[first] if has_tags else _TAG.sub("", texts[first]).strip()
    return file.encode(splice(file.text, (Edit(cue.start, cue.end, texts[cue].__str__) for cue in texts)))


def _cues(job: Job, text: str, is_vtt: bool) -> Iterator[_Cue]:
    timings = list(_TIMING.finditer(text))
    if not timings and not text.lstrip().startswith("WEBVTT"):
        raise InputError(
            f"{job.path} has no line like `00:00:01,000 --> 00:00:02,000`. Is it a subtitle file?"
        )
    if broken := re.search(r"^[ \t]*\d.*-->.*", _TIMING.sub("\n", text), re.MULTILINE):
        line = text.count("\n", 0, text.index(broken[0])) + 1
        raise InputError(f"{job.path}, line {line}: {broken[0][:60]!r} is not a cue's times. Correct it.")
    for timing, following in zip(timings, [*timings[1:], None], strict=False):
        body = text[timing.end() : following.start() if following else None]
        if is_vtt:
            body = re.split(r"(?:\A|\n)\n", body)[0]
        elif following:
            body = _NEXT_NUMBER.sub("", body)
        start, numbers = timing.end() + len(body) - len(body.lstrip()), timing.groups("0")
        lines = [split(line, _TAG, _tag) for line in body.strip().split("\n")] if body.strip() else []
        if is_vtt:
            lines = [
                [html.unescape(part) if isinstance(part, str) else part for part in line] for line in lines
            ]
        yield _Cue(start, start + len(body.strip()), (_seconds(*numbers[:4]), _seconds(*numbers[4:])), lines)


def _without_repeats(cues: list[_Cue], text: str) -> tuple[list[_Cue], dict[_Cue, _Cue]]:
    """Rolling captions show a line again in the next cues. Each such line becomes a cue of its own.

    Returns the cues to translate, and for each repeated line the one that it repeats.
    """
    counts = [0, *(_repeated(before, cue) for before, cue in pairwise(cues)), 0]
    kept: list[_Cue] = []
    repeats: dict[_Cue, _Cue] = {}
    shown: list[_Cue] = []
    for cue, count, next_count in zip(cues, counts, counts[1:], strict=False):
        if not count and not next_count:
            kept.append(cue)
            continue
        lines, start = list[_Cue](), cue.start
        for parts, source in zip(cue.lines, text[cue.start : cue.end].split("\n"), strict=True):
            begins = cue.times[len(lines) > count]
            lines.append(_Cue(start, start + len(source), (begins, cue.times[1]), [parts]))
            start += len(source) + 1
        firsts = shown[len(shown) - count :]
        repeats.update(zip(lines, firsts, strict=False))
        kept += lines[count:]
        shown = firsts + lines[count:]
    return kept, repeats


def _repeated(before: _Cue, cue: _Cue) -> int:
    """How many of a cue's first lines are the last lines of the cue before it."""
    old, new = ([text_of(line).split() for line in each.lines] for each in (before, cue))
    counts = range(min(len(old), len(new), _ROLLING_LINES), 0, -1)
    is_next = abs(cue.times[0] - before.times[1]) <= 0.1
    return next((count for count in counts if is_next and old[-count:] == new[:count]), 0)


def _seconds(hours: str, minutes: str, seconds: str, fraction: str) -> float:
    return 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")


def _tag(match: re.Match[str]) -> Code:
    # Automatic captions put a bare <c> around every word.
    if not match[2] or match[0] == "<c>":
        return Code(Role.MARK, match[0])
    return Code(Role.CLOSE if match[1] else Role.OPEN, match[0], match[2].lower())


def _groups(cues: list[_Cue]) -> Iterator[list[_Cue]]:
    """The runs of cues that a sentence may span."""
    group: list[_Cue] = []
    for cue in cues:
        if group:
            last = group[-1]
            is_apart = not -0.1 <= cue.times[0] - last.times[1] <= _MAX_PAUSE
            is_title = last.text.isupper() != cue.text.isupper()
            is_full = sum(len(member.text) for member in group) > _MAX_LENGTH
            if is_apart or is_title or is_full or ends_sentence(last.text, cue.text):
                yield group
                group = []
        group.append(cue)
    yield from [group] if group else []


def _parts(group: list[_Cue]) -> Iterator[Part]:
    """Joins cues into one paragraph. A code without a value is the end of a cue."""
    previous, voice = "", ""
    for cue, following in zip(group, [*group[1:], None], strict=True):
        _hide_outer_tags(cue)
        # Dots on both sides of a cue's end only say that the sentence goes on.
        if following and _OPENING_DOTS.match(following.text):
            cue.lines[-1] = _with_edge(cue.lines[-1], _CLOSING_DOTS.search, Role.MARK, -1)
        for number, line in enumerate(cue.lines):
            text, new_voice = text_of(line), next((c.value for c in codes(line) if c.name == "v"), voice)
            is_turn = bool(_SPEAKER.match(text) or _NEW_TURN.match(text)) or new_voice != voice
            is_new = is_turn or not text.strip() or previous.rstrip().endswith(_CLOSED)
            if number:
                yield Code(Role.WALL if is_new else Role.WRAP, "\n")
            elif cue is not group[0]:
                yield Code(Role.WALL if is_new else Role.SEAM, None)
            line = _with_edge(_with_edge(line, _SPEAKER.match, Role.WALL, 0), _NOTES.search, Role.WALL, -1)
            yield from _with_edge(line, _OPENING_DOTS.match, Role.MARK, 0)
            previous, voice = text, new_voice


def _hide_outer_tags(cue: _Cue) -> None:
    """Hides the tags around whole lines, so that they stay with their lines."""
    inner: set[Code] = set()
    for line in cue.lines:
        filled = [index for index, part in enumerate(line) if isinstance(part, str) and part.strip()]
        inner.update(codes(line[filled[0] : filled[-1]] if filled else []))
    parts = [part for line in cue.lines for part in line]
    partners = pairs(parts)
    for code in codes(parts):
        if code not in partners or not inner & {code, partners[code]}:
            code.role = Role.MARK


def _with_edge(
    line: list[Part], find: Callable[[str], re.Match[str] | None], role: Role, edge: int
) -> list[Part]:
    """Makes a code of what is found in the line's first text (`edge` 0) or its last (-1)."""
    texts = [(at, part) for at, part in enumerate(line) if isinstance(part, str) and part.strip()]
    if not texts or not (found := find(texts[edge][1])):
        return line
    at, text = texts[edge]
    return merged(
        [*line[:at], text[: found.start()], Code(role, found[0]), text[found.end() :], *line[at + 1 :]]
    )


def _texts(parts: list[Part], group: list[_Cue], is_vtt: bool) -> list[str]:
    cues: list[list[Part]] = [[]]
    for part in parts:
        if isinstance(part, Code) and part.value is None:
            cues.append([])
        else:
            cues[-1].append(part)
    texts: list[str] = []
    for cue, source in zip(cues, group, strict=True):
        # With fewer words than cues, the last words stay on the screen.
        if texts and not text_of(cue).strip() and any(map(str.isalnum, source.text)):
            texts.append(texts[-1])
        else:
            text = write(merged(cue), lambda text: _escape(text, is_vtt))
            texts.append("\n".join(filter(None, map(str.strip, text.split("\n")))).replace("-->", "→"))
    return texts


def _escape(text: str, is_vtt: bool) -> str:
    """Escapes a cue's text. Times, and tags in SRT, have no escape, and get look-alike signs."""
    text = re.sub(r"\d+:\d\d(?::\d\d)?(?:[,.]\d\d|(?= *--?>))", lambda time: time[0].replace(":", "∶"), text)
    if is_vtt:
        return html.escape(text, quote=False)
    text = re.sub(r"<( ?/? ?[a-zA-Z][^<>]*)>", r"‹\1›", text)
    return re.sub(r"<(?=/?[a-zA-Z])", "‹", text).replace("{\\", "{∖")
