"""Narrows rows to the corpus's `languages`, under the codes that it asks for."""

from collections.abc import Iterable, Iterator
from functools import cache

from langbins.corpus import Corpus, Row, Skipped, Unit
from langbins.errors import InputError
from langbins.languages import best_match


def select(corpus: Corpus, units: Iterable[Unit]) -> Iterator[Unit]:
    wanted = corpus.languages
    present: set[str] = set()
    served: set[str] = set()

    @cache
    def sources(offered: tuple[str, ...]) -> dict[str, str]:
        found = {language: code for language in wanted if (code := _source(language, offered, wanted))}
        present.update(offered)
        served.update(found)
        return found

    exactly = set(wanted)
    for unit in units:
        if not isinstance(unit, Row):
            yield unit
            continue
        if unit.texts.keys() == exactly:
            served = exactly
            yield unit
            continue
        try:
            found = sources(tuple(unit.texts))
        except InputError as error:
            raise InputError(f"{corpus.name}, line {unit.line}: in `languages`, {error}") from None
        if found:
            texts = {
                language: unit.texts[found[language]] if language in found else "" for language in wanted
            }
            varieties = {new: unit.varieties[old] for new, old in found.items() if old in unit.varieties}
            yield unit._replace(texts=texts, varieties=varieties)
        else:
            yield Skipped("other languages", unit.line, next(iter(unit.texts.values()), ""))
    if present and (missing := [language for language in wanted if language not in served]):
        raise InputError(
            f"{corpus.name} has no {', '.join(missing)}, only {', '.join(sorted(present))}. "
            "Correct `languages` (--languages), or name a column's language with `columns`."
        )


def _source(language: str, offered: tuple[str, ...], wanted: tuple[str, ...]) -> str | None:
    """Finds the offered code for `language`. `en` and `en-GB` serve each other, but two regions do not."""
    if language in offered:
        return language
    free = [
        code for code in offered if code not in wanted and not (_has_region(code) and _has_region(language))
    ]
    code = best_match(language, free)
    return code if code and best_match(code, wanted) == language else None


def _has_region(code: str) -> bool:
    return any(part.isupper() or part.isdigit() for part in code.split("-")[1:])
