"""Turns the language labels of TMX, XLIFF and PO files into language codes."""

from collections.abc import Mapping

from langbins import languages
from langbins.corpus import Corpus
from langbins.errors import InputError
from langbins.formats.names import parse_file_name


def label_language(corpus: Corpus, label: str, line: int) -> str:
    """Returns the language of a label such as `EN-us`, unless `columns` gives it another."""
    language = languages.parse(label)
    for name, given in corpus.columns.items():
        if name.casefold() == label.casefold() or (language and languages.parse(name) == language):
            return given
    if language is None:
        raise InputError(
            f"{corpus.path}, line {line}: {label!r} is not a known language. "
            f"Say which it is with `columns` (--columns {label or 'LABEL'}=et)."
        )
    return language


def two_sides(
    corpus: Corpus, labels: Mapping[str, str | None], line: int, usual_source: str | None = None
) -> tuple[str, str]:
    """Returns source and target, from the file's labels, else from `languages` and the file's name."""
    source, target = (
        corpus.columns.get(side) or (label_language(corpus, label, line) if label else None)
        for side, label in labels.items()
    )
    given = corpus.languages if len(corpus.languages) == 2 else ()
    named = parse_file_name(corpus.paths[0]).language
    if given and not source and not target:
        return (given[1], given[0]) if named == given[0] != usual_source else (given[0], given[1])
    source = source or _other(given, target) or usual_source
    target = target or _other(given, source) or named
    if not source or not target or source == target:
        problem = f"both sides are {source}" if source and target else "a side's language is not given"
        remedy = "{}=en,{}=et".format(*labels)
        raise InputError(f"{corpus.path}, line {line}: {problem}. Set `columns` (--columns {remedy}).")
    return source, target


def _other(given: tuple[str, ...], known: str | None) -> str | None:
    others = [language for language in given if not (known and languages.best_match(language, [known]))]
    return others[0] if len(others) == 1 else None
