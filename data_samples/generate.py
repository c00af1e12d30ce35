"""Write the synthetic sample corpus: `python -m data_samples.generate [DIR]`."""

import argparse
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from typing import TypeVar

from data_samples.grammar import Meaning, Phrase, say
from data_samples.lexicon import ADJECTIVES, NOUNS, PLACES, VERBS, Kind

ROWS = {"test": 100, "valid": 60, "train": 1500}
WORDS = range(4, 11)

T = TypeVar("T")


def write(folder: Path) -> list[Path]:
    """Write line-aligned train, valid and test files in each language, and return their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = _distinct_rows(Random(1))
    paths = []
    for name, count in ROWS.items():
        chosen = list(islice(rows, count))
        for language in chosen[0]:
            path = folder / f"{name}.{language}"
            path.write_text("".join(f"{row[language]}\n" for row in chosen), encoding="utf-8", newline="\n")
            paths.append(path)
    return paths


def _distinct_rows(random: Random) -> Iterator[dict[str, str]]:
    seen: set[str] = set()
    while True:
        row = say(_meaning(random))
        if seen.isdisjoint(row.values()) and all(len(text.split()) in WORDS for text in row.values()):
            seen.update(row.values())
            yield row


def _meaning(random: Random) -> Meaning:
    verb = _pick(random, VERBS)
    subject = _phrase(random, verb.subjects, counts=(1, 1, 2))
    object_ = _phrase(random, verb.objects, counts=(1, 1, 2, 3)) if verb.objects else None
    place = _pick(random, PLACES) if object_ is None or random.random() < 0.4 else None
    return Meaning(subject, verb, object_, place)


def _phrase(random: Random, kinds: Kind, counts: Sequence[int]) -> Phrase:
    noun = _pick(random, [noun for noun in NOUNS if noun.kind in kinds])
    adjectives = [adjective for adjective in ADJECTIVES if noun.kind in adjective.describes]
    return Phrase(noun, _pick(random, counts), _pick(random, adjectives) if random.random() < 0.5 else None)


def _pick(random: Random, options: Sequence[T]) -> T:
    # Python promises the same sequence in every version for random() only, not for choice().
    return options[int(random.random() * len(options))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m data_samples.generate", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent, metavar="DIR")
    for written in write(parser.parse_args().folder):
        print(written)
