"""Protection, the glossary and confidence: python -m benchmarks.protection --data MULTI30K --catalog de.po

The model translates English into German: Multi30k's captions, and a catalog's one-line messages, of which the
even ones are for validation and the odd ones for the test. The glossary holds the German nouns whose English
word the first training pairs show. It is applied to every line, whatever the reference says.
"""

import argparse
import re
from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import polib
import torch
from sacrebleu import sentence_chrf

from benchmarks.arms import report
from couple.decoding.search import Output
from couple.distributed.group import ProcessGroup
from couple.evaluation.scores import chrf
from couple.models.framing import Framing
from couple.models.system import System
from couple.runs.artifact import Artifact
from couple.text.spans import find_spans
from couple.text.tokens import tokenize
from couple.translate.engine import TorchEngine
from couple.translate.glossary import Glossary
from couple.translate.loading import open_system
from couple.translate.results import Translation
from couple.translate.translator import Translator
from langbins.directions import Direction
from langbins.formats.text import read_lines

EN_DE = Direction("en", "de")
_GLOSSARY_PAIRS = 8000
_ADDED = (" (https://example.org/?lang=en)", " %(note)s", " 😀", " (see {link})", " <x1/>")


class RememberingEngine(TorchEngine):
    """Decodes each source once, since the arms share most of theirs."""

    def __init__(self, system: System) -> None:
        super().__init__(system)
        self._known: dict[bytes, Output] = {}

    def generate(
        self, framing: Framing, sources: Sequence[np.ndarray], caps: Sequence[int], beams: int
    ) -> list[Output]:
        if new := [row for row, source in enumerate(sources) if source.tobytes() not in self._known]:
            found = super().generate(
                framing, [sources[row] for row in new], [caps[row] for row in new], beams
            )
            self._known |= {sources[row].tobytes(): output for row, output in zip(new, found, strict=True)}
        return [self._known[source.tobytes()] for source in sources]


class Trial:
    """A test set and its plain translations. Each method measures one thing."""

    def __init__(self, name: str, translator: Translator, sources: list[str], references: list[str]) -> None:
        self.name, self.translator, self.sources, self.references = name, translator, sources, references
        self.plain = self.translate(sources)

    def translate(self, lines: list[str], **options: object) -> list[Translation]:
        return self.translator.translations(lines, *EN_DE, **options)

    def confidence(self) -> None:
        pairs = zip(self.plain, self.references, strict=True)
        scores = [sentence_chrf(each.text, [reference], word_order=2).score for each, reference in pairs]
        correlation = spearman([each.confidence for each in self.plain], scores)
        report(f"confidence, {self.name}", lines=len(scores), spearman=round(correlation, 3))

    def glossary(self, nouns: dict[str, str]) -> None:
        glossary = Glossary(nouns.items())
        terms = [[term.target for term in glossary.terms(tokenize(line))] for line in self.sources]
        for name, found in (("without", self.plain), ("with", self.translate(self.sources, glossary=nouns))):
            pairs = zip(terms, found, strict=True)
            written = sum((Counter(own) & Counter(_words(each.text))).total() for own, each in pairs)
            score = chrf([each.text for each in found], self.references)
            report(f"{name} the glossary", terms=sum(map(len, terms)), written=written, chrf=round(score, 2))

    def own_spans(self) -> None:
        """Its lines that have spans, against the same lines without protection."""
        rows = [row for row, line in enumerate(self.sources) if find_spans(line)]
        lines = [self.sources[row] for row in rows]
        self._compare("own spans", rows, lines, self.translate(lines, protect=False))

    def added_spans(self, count: int) -> None:
        rows = range(len(self.sources))[:count]
        lines = [re.sub(r"(?=\.?$)", _ADDED[row % len(_ADDED)], self.sources[row], count=1) for row in rows]
        self._compare("a span at the end", rows, lines, self.plain[:count])

    def nouns(self, nouns: dict[str, str], count: int) -> None:
        """Takes a noun whose translation is known to be in the plain output, and once in the reference."""
        chosen = {}
        for row, texts in enumerate(zip(self.sources, self.plain, self.references, strict=True)):
            source, output, reference = _words(texts[0]), _words(texts[1].text), _words(texts[2])
            known = [word for word in source if word in nouns and source.count(word) == 1]
            if known := [
                word for word in known if output.count(nouns[word]) == 1 == reference.count(nouns[word])
            ]:
                chosen[row] = known[row % len(known)]
        lines = [_replace(word, f"<b>{word}</b>", self.sources[row]) for row, word in chosen.items()]
        found = self._compare("tags around a noun", list(chosen), lines, [self.plain[row] for row in chosen])
        exact = sum(
            f"<b>{nouns[word]}</b>" in each.text for word, each in zip(chosen.values(), found, strict=True)
        )
        report("tags around exactly that noun", lines=len(chosen), exact=exact)

        rows = list(chosen)[:count]
        lines = [_replace(chosen[row], "%s", self.sources[row]) for row in rows]
        hidden = [nouns[chosen[row]] for row in rows]
        self._compare(
            "%s for a noun, against the noun", rows, lines, [self.plain[row] for row in rows], hidden
        )
        self._compare(
            "%s for a noun, against no protection", rows, lines, self.translate(lines, protect=False), hidden
        )

    def _compare(
        self,
        name: str,
        rows: Sequence[int],
        lines: list[str],
        baseline: list[Translation],
        hidden: Sequence[str] = (),
    ) -> list[Translation]:
        """chrF++ is of the words around the spans, and around the `hidden` words."""
        found = self.translate(lines)

        def around(texts: list[str]) -> list[str]:
            texts = (
                [_replace(word, "", text) for word, text in zip(hidden, texts, strict=True)]
                if hidden
                else texts
            )
            return [_without_spans(text) for text in texts]

        references = around([self.references[row] for row in rows])
        scores = [
            round(chrf(around([each.text for each in arm]), references), 2) for arm in (found, baseline)
        ]
        report(
            f"{self.name}: {name}",
            lines=len(lines),
            kept=sum(_spans(line) == _spans(each.text) for line, each in zip(lines, found, strict=True)),
            repaired=sum(any("put back" in warning for warning in each.warnings) for each in found),
            chrf=scores[0],
            baseline=scores[1],
        )
        return found


def spearman(first: Sequence[float], second: Sequence[float]) -> float:
    """Equal values share their mean rank."""
    ranks = [
        [np.searchsorted(np.sort(each), each, side) for side in ("left", "right")] for each in (first, second)
    ]
    return float(np.corrcoef(np.sum(ranks, axis=1))[0, 1])


def learn_nouns(english: Sequence[str], german: Sequence[str]) -> dict[str, str]:
    """By the Dice coefficient. A German noun is a capitalised word that does not begin its line."""
    counts, together = Counter[str](), Counter[tuple[str, str]]()
    for source, target in zip(english, german, strict=True):
        words = sorted({word for word in _words(source) if word.islower() and len(word) > 2})
        nouns = sorted({word for word in _words(target)[1:] if word.istitle()})
        counts.update([*words, *nouns])
        together.update(product(words, nouns))
    found: dict[str, str] = {}
    for (word, noun), count in together.most_common():
        if count >= 4 and 2 * count > 0.55 * (counts[word] + counts[noun]):
            found.setdefault(word, noun)
    return found


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _replace(word: str, by: str, text: str) -> str:
    return re.sub(rf"\b{re.escape(word)}\b", by, text, count=1)


def _spans(text: str) -> list[str]:
    return sorted(part for span in find_spans(text) for part in text[span.start : span.end].split())


def _without_spans(text: str) -> str:
    for span in reversed(find_spans(text)):
        text = text[: span.start] + text[span.end :]
    return re.sub(r" (?=\.$)", "", " ".join(re.sub(r"\([^()]*\)(?=\.?$)", "", text).split()))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--data", type=Path, required=True, help="Multi30k's folder")
    parser.add_argument("--catalog", type=Path, help="a German PO file")
    parser.add_argument(
        "--split", choices=["val", "test"], default="test", help="choose settings on val only"
    )
    parser.add_argument("--lines", type=int, default=300, help="of each set")
    options = parser.parse_args(arguments)
    system, count = open_system([Artifact.existing(options.model)], [EN_DE]), options.lines
    translator = Translator(system.router, RememberingEngine(system), ProcessGroup(torch.device("cpu")))

    def lines(split: str, most: int) -> list[list[str]]:
        return [list(read_lines(options.data / f"{split}.{language}"))[:most] for language in EN_DE]

    nouns = learn_nouns(*lines("train", _GLOSSARY_PAIRS))
    captions = Trial("captions", translator, *lines(options.split, count))
    captions.confidence()
    captions.glossary(nouns)
    captions.added_spans(count // 2)
    captions.nouns(nouns, count // 3)
    if options.catalog:
        entries = polib.pofile(options.catalog).translated_entries()
        entries = [
            each for each in entries if each.msgstr and "\n" not in each.msgid and len(each.msgid) < 90
        ]
        entries = entries[options.split == "test" :: 2]
        entries = [entries[row] for row in np.unique(np.linspace(0, len(entries) - 1, count).astype(int))]
        catalog = Trial(
            "catalog", translator, [each.msgid for each in entries], [each.msgstr for each in entries]
        )
        catalog.confidence()
        catalog.own_spans()


if __name__ == "__main__":
    main()
