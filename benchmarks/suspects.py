"""Measures how many spoiled rows the audit finds, and how many good rows it suspects.

    python -m benchmarks.suspects --data FOLDER [--tuning]

The thresholds were chosen on the corpora of --tuning alone.
"""

import argparse
import csv
import random
import time
from collections import Counter
from pathlib import Path

from couple.alignment.suspects import find_suspects

Rows = list[tuple[str, str]]

# Two columns, and a third in another language that gives the wrong-language rows.
TUNING = {
    "en-de": ("multi30k/train.en", "multi30k/train.de", "multi30k/train.fr"),
    "en-zul": ("mafand/zul/train.en", "mafand/zul/train.zul", "mafand/tsn/test.tsn"),
    "ind-mak": (
        "nusatranslation/train.csv:ind_text",
        "nusatranslation/train.csv:tgt_text",
        "nusax/train.csv:javanese",
    ),
}
REPORTED = {
    "en-cs": ("multi30k/train.en", "multi30k/train.cs", "multi30k/train.de"),
    "en-lij": ("ligurian/train.en", "ligurian/train.lij", "multi30k/train.fr"),
    "en-et": (
        "ntrex/newstest2019-src.eng.txt",
        "ntrex/newstest2019-ref.est.txt",
        "ntrex/newstest2019-ref.fao.txt",
    ),
    "en-zh": (
        "ntrex/newstest2019-src.eng.txt",
        "ntrex/newstest2019-ref.zho-CN.txt",
        "ntrex/newstest2019-ref.arb.txt",
    ),
    "ind-ban": ("nusax/train.csv:indonesian", "nusax/train.csv:balinese", "nusax/train.csv:buginese"),
}
KINDS = ("slipped", "misaligned", "swapped", "untranslated", "wrong language")


def spoiled(rows: Rows, foreign: list[str], seed: int) -> tuple[Rows, dict[int, str]]:
    """Spoils a fifth of the rows: two slips of 5% each, and 2.5% in each other way."""
    chance, bad, kinds = random.Random(seed), list(rows), {}
    length, half = len(rows) // 20, len(rows) // 2
    for start, step in ((chance.randrange(half - length), 1), (half + chance.randrange(half - length), -2)):
        for index in range(length):
            bad[start + index] = rows[start + index][0], rows[start + (index + step) % length][1]
            kinds[start + index] = "slipped"
    free = [row for row in range(len(rows)) if row not in kinds]
    for count, row in enumerate(chance.sample(free, 2 * length)):
        first, second = rows[row]
        kinds[row] = kind = KINDS[1 + count % 4]
        bad[row] = {
            "misaligned": (first, rows[(row + chance.randrange(1, len(rows))) % len(rows)][1]),
            "swapped": (second, first),
            "untranslated": (first, first),
            "wrong language": (first, foreign[row % len(foreign)]),
        }[kind]
    return bad, kinds


def mended(rows: Rows) -> Rows:
    """Returns the rows as `add-language` trains on them."""
    sure = {one.row: one.mended for one in find_suspects(*zip(*rows, strict=True)) if one.is_sure}
    return [pair for row, given in enumerate(rows) if (pair := sure.get(row, given))]


def measure(rows: Rows, foreign: list[str]) -> str:
    started = time.process_time()
    on_clean = find_suspects(*zip(*rows, strict=True))
    seconds = time.process_time() - started
    bad, kinds = spoiled(rows, foreign, seed=len(rows))
    found = {one.row: one for one in find_suspects(*zip(*bad, strict=True))}
    listed, totals = Counter(kinds[row] for row in found if row in kinds), Counter(kinds.values())
    after = [
        found[row].mended if row in found and found[row].is_sure else given for row, given in enumerate(bad)
    ]
    good = set(rows)
    kept = [pair in good for pair in after if pair]
    shares = [
        *(listed[kind] / totals[kind] for kind in KINDS),
        len(found.keys() - kinds.keys()) / (len(rows) - len(kinds)),
        1 - sum(kept) / len(kept),
        sum(kept) / len(rows),
    ]
    clean = f"{len(on_clean)} | {sum(one.is_sure for one in on_clean)}"
    return " | ".join([*(f"{share:.1%}" for share in shares), clean, f"{seconds:.1f}"])


def column(data: Path, name: str) -> list[str]:
    path, _, header = name.partition(":")
    with (data / path).open(encoding="utf-8", newline="" if header else "\n") as file:
        texts = (record[header] for record in csv.DictReader(file)) if header else file
        return [" ".join(text.split()) for text in texts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 2000])
    options = parser.parse_args()
    print(
        "corpus | rows |",
        " | ".join(KINDS),
        "| false alarms | bad after | good after | clean: listed | clean: changed | seconds",
    )
    for name, files in (TUNING if options.tuning else REPORTED).items():
        firsts, seconds, foreign = (column(options.data, each) for each in files)
        for count in options.rows:
            rows = list(zip(firsts, seconds, strict=True))[:count]
            print(name, len(rows), measure(rows, foreign), sep=" | ")


if __name__ == "__main__":
    main()
