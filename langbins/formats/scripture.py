"""Reads translations of the Bible in USFM, and joins them by verse."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from langbins.corpus import Corpus, Note, Row, Skipped, Unit
from langbins.errors import InputError
from langbins.formats import paratext, usfm, versification
from langbins.formats.paratext import Project
from langbins.formats.usfm import Verse
from langbins.formats.versification import Reference

# Where more of a book's chapters differ in length, the others may well agree by chance.
_MOST_UNEQUAL = 1 / 3


class _Book(NamedTuple):
    """A book in one translation."""

    verses: list[Verse]
    originals: Mapping[Reference, Set[Reference]]
    doubt: str  # why its numbers may not mean what its versification says


class _Placed(NamedTuple):
    """A verse, and those of the common numbering that it holds."""

    language: str
    verse: Verse
    covers: set[Reference]


def read(corpus: Corpus) -> Iterator[Unit]:
    from usfmtc.reference import allbooks

    if corpus.columns:
        raise InputError(f"{corpus.name} is USFM and has no columns. Remove `columns`.")
    files = corpus.files or paratext.grouped([(corpus.paths[0], None)], corpus)[0]
    projects = {language: Project.of(path, corpus.encoding) for language, path in files.items()}
    books = {language: project.books() for language, project in projects.items()}
    holders = {code: [language for language in books if code in books[language]] for code in allbooks}
    shared = [code for code in holders if len(holders[code]) >= min(len(books), 2)]
    if not shared:
        held = "; ".join(f"{files[each]} has {', '.join(books[each]) or 'none'}" for each in books)
        raise InputError(f"No book is there to join: {held}. Give translations of the same books.")
    if alone := [code for code in holders if holders[code] and code not in shared]:
        yield Note(f"in one language only, so not read: {', '.join(alone)}.")
    for code in shared:
        sides: dict[str, _Book] = {}
        for language in holders[code]:
            path = books[language][code]
            text = usfm.read_book(path, projects[language].encoding)
            verses = list(usfm.verses(path, text, code))
            if usfm.DRAFT_REMARK in text and not corpus.keep_marked:
                remedy = f"Once a person has checked it, delete its line {usfm.DRAFT_REMARK}."
                yield Note(f"{path} is a machine's draft, so it is not read. {remedy}", is_warning=True)
                verses = [verse._replace(problem="machine draft") for verse in verses]
            elif broken := next((verse for verse in verses if verse.problem), None):
                yield Note(
                    f"{path}, line {broken.line}: {broken.problem}. Correct it, to have it read.", True
                )
            sides[language] = _numbered(projects[language], code, verses)
        yield from _joined(code, sides, list(files))


def _numbered(project: Project, code: str, verses: list[Verse]) -> _Book:
    present = {(verse.chapter, number) for verse in verses for number in verse.numbers}
    ends, declared = dict(sorted(present)), project.declared()
    if project.versification_name and not declared:
        table = f"{project.versification_name}.vrs"
        doubt = f"Copy Paratext's {table} into the folder of {project.path}."
        return _Book(verses, project.custom().of_book(code, present), doubt)
    best = versification.best_fit(declared, project.custom(), code, ends)
    longer, shorter = best.misfit(code, ends)
    # A short chapter may just be unfinished, unless the book is whole and nothing says how it is numbered.
    usual = [last for (book, _), last in best.lengths.items() if book == code]
    is_whole = len(usual) > 1 and len(present) > 0.9 * sum(usual)
    is_odd = longer or (shorter and is_whole and not declared)
    doubt = f"Describe the numbering of {project.path} in a custom.vrs." if is_odd else ""
    return _Book(verses, best.of_book(code, present), doubt)


def _joined(code: str, sides: Mapping[str, _Book], languages: Sequence[str]) -> Iterator[Unit]:
    def skipped(reason: str, verse: Verse) -> Skipped:
        return Skipped(reason, verse.line, f"{code} {verse.chapter}:{verse.numbers[0]} {verse.text}")

    placed = list(_placed(code, sides))
    doubt = next((book.doubt for book in sides.values() if book.doubt), "")
    if unequal := _unequal_chapters(placed) if doubt else set():
        yield Note(f"{code}: {len(unequal)} of its chapters cannot be matched by verse. {doubt}", True)
    yield from (skipped(each.verse.problem, each.verse) for each in placed if each.verse.problem)
    for group in _groups([each for each in placed if each.verse.text and not each.verse.problem]):
        whole = set().union(*(each.covers for each in group))
        own = {language: [each for each in group if each.language == language] for language in languages}
        texts = {
            language: " ".join(each.verse.text for each in verses)
            for language, verses in own.items()
            if set().union(*(each.covers for each in verses)) == whole
        }
        if any(reference[:2] in unequal for reference in whole):
            yield skipped("unknown versification", group[0].verse)
        elif len(texts) >= min(len(languages), 2):
            yield Row(dict.fromkeys(languages, "") | texts, own[next(iter(texts))][0].verse.line)
        else:
            is_alone = sum(map(bool, own.values())) == 1
            yield skipped("untranslated" if is_alone else "part of a range of verses", group[0].verse)


def _placed(code: str, sides: Mapping[str, _Book]) -> Iterator[_Placed]:
    """Translations that are numbered alike keep their numbers, which are finer than the original's."""
    first, *others = (book.originals for book in sides.values())
    are_alike = all(originals == first for originals in others)
    for language, book in sides.items():
        for verse in book.verses:
            covers = {(code, verse.chapter, number) for number in verse.numbers}
            if not are_alike:
                # A psalm's title that has no number in the original is part of its first verse.
                usual = ((own, {(code, verse.chapter, own[2] or 1)}) for own in covers)
                covers = set().union(*(book.originals.get(own, same) for own, same in usual))
            yield _Placed(language, verse, covers)


def _unequal_chapters(placed: Sequence[_Placed]) -> set[tuple[str, int]]:
    """The chapters that do not end with the same verse in all translations that have them."""
    ends: dict[tuple[str, int], dict[str, int]] = defaultdict(dict)
    for language, _, covers in placed:
        for book, chapter, number in covers:
            ends[book, chapter][language] = max(number, ends[book, chapter].get(language, 0))
    shared = {chapter for chapter, lasts in ends.items() if len(lasts) > 1}
    unequal = {chapter for chapter in shared if len(set(ends[chapter].values())) > 1}
    return shared if len(unequal) > _MOST_UNEQUAL * len(shared) else unequal


def _groups(placed: Sequence[_Placed]) -> list[list[_Placed]]:
    """The verses that overlap, directly or through others, in the order of the book."""
    leaders: dict[Reference, Reference] = {}

    def leader(reference: Reference) -> Reference:
        while leaders.setdefault(reference, reference) != reference:
            reference = leaders[reference]
        return reference

    for each in placed:
        linked = set(map(leader, each.covers))
        leaders.update(dict.fromkeys(linked | each.covers, min(linked)))
    groups = defaultdict(list)
    for each in sorted(placed, key=lambda each: min(each.covers)):
        groups[leader(min(each.covers))].append(each)
    return list(groups.values())
