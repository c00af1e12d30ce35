"""Reads LIFT dictionaries, as FLEx and WeSay write them: each gloss and each translated example is a row."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from langbins.corpus import Corpus, Skipped, Unit
from langbins.formats import fields, markup
from langbins.formats.fields import Entry
from langbins.formats.markup import Element

EXTENSIONS = (".lift",)


def recognises(head: bytes, text: str) -> bool:
    return markup.root_name(text) == "lift"


def read(corpus: Corpus) -> Iterator[Unit]:
    path, entries = corpus.paths[0], list[Entry]()
    for entry in markup.units(corpus, "lift", "entry"):
        # The citation form is a whole word where the lexical unit is a bare stem.
        forms = _forms(entry.iterfind("lexical-unit/form"), path) | _forms(
            entry.iterfind("citation/form"), path
        )
        kinds = [trait.get("value", "") for trait in entry.iterfind("trait[@name='morph-type']")]
        headword = next(iter(forms.values()), "")
        if entry.get("dateDeleted"):
            yield Skipped("deleted entry", entry.sourceline, headword)
        elif fields.is_affix(headword) or any(kind.endswith("fix") for kind in kinds):
            yield Skipped("affix", entry.sourceline, headword)
        else:
            senses = [
                Entry(sense.sourceline, forms, _meanings(sense, path))
                for sense in entry.iter("sense", "subsense")
            ]
            entries += [sense for sense in senses if sense.meanings] or [Entry(entry.sourceline, forms, {})]
        if not entry.get("dateDeleted"):
            entries += (_example(example, path) for example in entry.iter("example"))
    yield from fields.rows(corpus, entries, fields.writing_systems(entries), "writing systems")


def _meanings(sense: Element, path: Path) -> dict[str, list[str]]:
    """Its glosses, and its definition in a language that has no gloss."""
    glosses: dict[str, list[str]] = {}
    for gloss in sense.iterfind("gloss"):
        for tag, text in _forms([gloss], path).items():
            glosses.setdefault(tag, []).extend(fields.glosses(text))
    definitions = {tag: [text] for tag, text in _forms(sense.iterfind("definition/form"), path).items()}
    return definitions | {tag: texts for tag, texts in glosses.items() if texts}


def _example(example: Element, path: Path) -> Entry:
    """A free translation goes before a literal one."""
    kinds = sorted(
        example.iterfind("translation"), key=lambda each: "free" in each.get("type", "free").lower()
    )
    translations = _forms((form for each in kinds for form in each.iterfind("form")), path)
    forms = _forms(example.iterfind("form"), path)
    return Entry(example.sourceline, forms, {tag: [text] for tag, text in translations.items()})


def _forms(forms: Iterable[Element], path: Path) -> dict[str, str]:
    texts = (
        (form.get("lang", "und"), " ".join(markup.text_of(form.find("text"), path).split())) for form in forms
    )
    return {tag: text for tag, text in texts if text}
