"""Reads ELAN files: tiers are columns, and the annotations of one stretch of the recording are a row.

pympi-ling is not used, since it expands entities and names no line in its errors.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from langbins import languages
from langbins.corpus import Corpus, Skipped, Unit
from langbins.formats import fields, markup, names
from langbins.formats.columns import fold, holds_identifiers
from langbins.formats.fields import Field
from langbins.formats.markup import Element
from langbins.formats.timeline import Annotation, Timed, stretches, timed

EXTENSIONS = (".eaf",)

# `tx@Ana`, and `Ana_phrase-txt-seh` from FLEx.
_SPEAKER = re.compile(r"@.*|^.*_(?=(?:interlinear-text|paragraph|phrase|word|morph)-)")
_FLEX = re.compile(r"phrase-(?:txt|gls)-(.+)")
_NO_SENTENCES = re.compile(r"(?<![a-z])(?:word|morph|gloss|note|comment|lit|segnum|title|pos\b|nt\b|id\b)")
# Toolbox's markers, which tiers are often named after, and which are language codes too.
_MARKERS = {"ge", "gl", "gn", "id", "mr", "or", "ps", "so", "tr", "ts"}


@dataclass(frozen=True)
class _Tier:
    name: str
    parent: str | None
    speaker: str
    label: str  # of its language
    annotations: list[Annotation]


class _Column(NamedTuple):
    """A tier that is read."""

    tier: _Tier
    language: str
    root: str


def recognises(head: bytes, text: str) -> bool:
    return markup.root_name(text) == "ANNOTATION_DOCUMENT"


def read(corpus: Corpus) -> Iterator[Unit]:
    tiers, slots = _parsed(corpus)
    spans = timed([each for tier in tiers.values() for each in tier.annotations], slots, corpus.paths[0])
    lineages = {name: _lineage(name, tiers) for name in tiers}
    roots = {name: lineage[-1] for name, lineage in lineages.items()}
    divided = {name for name, tier in tiers.items() if any(each.previous for each in tier.annotations)}
    of_words = {name for name, lineage in lineages.items() if divided.intersection(lineage)}
    columns = _columns(tiers, roots, corpus)
    found = [field for name, own in columns.items() if (field := _field(name, own, of_words)).texts]
    # Tiers have no order that `languages` could follow, so one without a language is never guessed.
    found.sort(key=lambda field: not field.is_usual)
    found = [field._replace(is_usual=field.is_usual and bool(field.language)) for field in found]
    chosen = fields.choose(corpus, found, "tiers")
    yield from fields.notes(found, chosen)
    read = [
        _Column(tier, language, roots[tier.name])
        for name, language in chosen.items()
        for tier in columns[name]
    ]
    wanted = list(dict.fromkeys(chosen.values()))
    groups = (
        [
            Timed(*spans[each.id], column.language, column.tier.name, each)
            for column in group
            for each in column.tier.annotations
            if each.text
        ]
        for group in _by_speaker(read, len(wanted))
    )
    for stretch in sorted((stretch for group in groups for stretch in stretches(group)), key=min):
        yield _row(stretch, wanted)


def _parsed(corpus: Corpus) -> tuple[dict[str, _Tier], dict[str, str | None]]:
    tiers: dict[str, _Tier] = {}
    slots: dict[str, str | None] = {}
    annotations: list[Annotation] = []
    tags = ("TIME_SLOT", "ALIGNABLE_ANNOTATION", "REF_ANNOTATION", "TIER")
    for element in markup.units(corpus, "ANNOTATION_DOCUMENT", *tags):
        if (tag := markup.local_name(element)) == "TIME_SLOT":
            slots[element.get("TIME_SLOT_ID")] = element.get("TIME_VALUE")
        elif tag == "TIER":
            name, speaker = element.get("TIER_ID", ""), element.get("PARTICIPANT", "")
            tiers[name] = _Tier(
                name, element.get("PARENT_REF"), speaker, element.get("LANG_REF", ""), annotations
            )
            annotations = []
        else:
            annotations.append(_annotation(element, corpus))
    return tiers, slots


def _annotation(element: Element, corpus: Corpus) -> Annotation:
    return Annotation(
        id=element.get("ANNOTATION_ID", ""),
        tier=element.getparent().getparent().get("TIER_ID", ""),
        text=markup.text_of(element.find("{*}ANNOTATION_VALUE"), corpus.paths[0]).strip(),
        line=element.sourceline,
        slots=(element.get("TIME_SLOT_REF1", ""), element.get("TIME_SLOT_REF2", "")),
        parent=element.get("ANNOTATION_REF"),
        previous=element.get("PREVIOUS_ANNOTATION"),
    )


def _lineage(name: str, tiers: Mapping[str, _Tier]) -> list[str]:
    """A tier and those above it."""
    lineage = [name]
    while (parent := tiers[lineage[-1]].parent or "") in tiers and len(lineage) < markup.MAX_DEPTH:
        lineage.append(parent)
    return lineage


def _columns(tiers: Mapping[str, _Tier], roots: Mapping[str, str], corpus: Corpus) -> dict[str, list[_Tier]]:
    """Tiers that differ only by their speaker are one column, unless `columns` names one in full."""

    def shared_name(tier: _Tier) -> str:
        speaker = re.escape(tier.speaker)
        name = re.sub(rf"^{speaker}[-_ ]+|[-_ ]+{speaker}$", "", tier.name) if speaker else tier.name
        return _SPEAKER.sub("", name) or tier.name

    given = set(map(fold, corpus.columns))
    # In `ft@en` and `ft@fr` under one parent, the ending is no speaker.
    counts = Counter((roots[name], shared_name(tier)) for name, tier in tiers.items())
    columns = defaultdict(list)
    for name, tier in tiers.items():
        is_own = fold(name) in given or counts[roots[name], shared_name(tier)] > 1
        columns[name if is_own else shared_name(tier)].append(tier)
    return columns


def _field(name: str, tiers: Sequence[_Tier], of_words: set[str]) -> Field:
    texts = [each.text for tier in tiers for each in tier.annotations if each.text]
    labels = {languages.parse_code(tier.label) for tier in tiers} - {None}
    language = None if len(labels) > 1 else next(iter(labels), None) or _named_language(name)
    has_sentences = not _NO_SENTENCES.search(name.lower()) and not holds_identifiers(texts[:200])
    is_divided = any(tier.name in of_words for tier in tiers)
    return Field(name, texts, language, has_sentences and not (is_divided and not _FLEX.match(name)))


def _named_language(name: str) -> str | None:
    """That of `phrase-gls-en`, `ft_en` or `English translation`, but not that of a speaker called Ben."""
    if flex := _FLEX.fullmatch(name):
        return fields.tag_language(flex[1])
    for word in re.findall(r"[^\W\d_]+", name):
        language = names.column_language(word) if len(word) > 3 or word.islower() else None
        if language and languages.is_common(language) and word not in _MARKERS:
            return language
    return None


def _by_speaker(columns: Sequence[_Column], count: int) -> Iterator[Sequence[_Column]]:
    """The tiers that translate each other: those under one parent, else those of a speaker, else all."""
    keys: list[Callable[[_Column], str]] = [
        lambda column: column.root,
        lambda column: column.tier.speaker or "".join(_SPEAKER.findall(column.tier.name)),
    ]
    for key in keys:
        groups = defaultdict(list)
        for column in columns:
            groups[key(column)].append(column)
        columns = []
        for group in groups.values():
            if len({column.language for column in group}) == count:
                yield group
            else:
                columns = [*columns, *group]
    yield columns


def _row(stretch: Sequence[Timed], wanted: Sequence[str]) -> Unit:
    sides = {language: [each for each in stretch if each.language == language] for language in wanted}
    texts = {language: " ".join(each.annotation.text for each in own) for language, own in sides.items()}
    line, filled = min(each.annotation.line for each in stretch), list(filter(None, sides.values()))
    starts, ends = [own[0].start for own in filled], [max(each.end for each in own) for own in filled]
    if any(len({each.tier for each in own}) > 1 for own in filled):
        return Skipped("speakers overlap", line, " | ".join(texts.values()))
    if 2 * (min(ends) - max(starts)) <= max(ends) - min(starts):
        return Skipped("the times of the tiers differ", line, " | ".join(texts.values()))
    return fields.row(texts, line)
