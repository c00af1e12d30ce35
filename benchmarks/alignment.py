"""Measures `couple align`: its strict F1 on ParIce, or on documents that are made from corpora.

    python -m benchmarks.alignment --data FOLDER parice|made|scale

Settings are chosen on `made` alone.
"""

import argparse
import json
import random
import resource
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.suspects import REPORTED, TUNING, column
from couple.alignment.sentences import align_documents

Link = tuple[tuple[int, ...], tuple[int, ...]]
Case = tuple[list[str], list[str], set[Link]]

_NTREX = "ntrex/newstest2019-"
MADE = {
    "en-fo": (_NTREX + "src.eng.txt", _NTREX + "ref.fao.txt"),
    "et-ar": (_NTREX + "ref.est.txt", _NTREX + "ref.arb.txt"),
    "en-zh": REPORTED["en-zh"][:2],
    "en-zul": TUNING["en-zul"][:2],
    "en-lij": REPORTED["en-lij"][:2],
}
# How many rows are joined on the first side, or on the second, or are left out of one.
_EDITS = {(1, 1): 78, (1, 2): 6, (2, 1): 6, (1, 3): 1, (3, 1): 1, (1, 0): 4, (0, 1): 4}


def made(rows: Sequence[tuple[str, str]], seed: int) -> Case:
    """Makes two documents of the rows, with their true links."""
    chance, done = random.Random(seed), 0
    documents: tuple[list[str], list[str]] = [], []
    links = set()
    while done + 3 <= len(rows):
        [shape] = chance.choices(list(_EDITS), list(_EDITS.values()))
        sides = zip(*rows[done : (done := done + max(shape))], strict=True)
        places = []
        for document, texts, count in zip(documents, sides, shape, strict=True):
            places.append(tuple(range(len(document), len(document) + count)))
            document += texts if count > 1 else [" ".join(texts)] * count
        links.add((places[0], places[1]))
    return *documents, links


def parice(folder: Path) -> list[Case]:
    cases = []
    for gold in sorted((folder / "gold").iterdir()):
        lines = [
            line.split(":")[:2] for line in gold.read_text(encoding="utf-8").splitlines() if line.strip()
        ]
        links = {(tuple(json.loads(first)), tuple(json.loads(second))) for first, second in lines}
        cases.append((column(folder, f"en/{gold.name}"), column(folder, f"is/{gold.name}"), links))
    return cases


def strict_f1(cases: Sequence[Case], together: bool) -> str:
    """A pair is right if it has exactly the sentences of a true one. Unpaired sentences do not count."""
    documents = [case[:2] for case in cases]
    found = align_documents(documents) if together else [align_documents([both])[0] for both in documents]
    ours = {(at, (tuple(pair.first), tuple(pair.second))) for at, own in enumerate(found) for pair in own}
    true = {(at, link) for at, case in enumerate(cases) for link in case[2] if all(link)}
    right = len(ours & true)
    precision, recall = right / max(len(ours), 1), right / len(true)
    return f"F1 {2 * right / (len(ours) + len(true)):.3f} (P {precision:.3f}, R {recall:.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("what", choices=["parice", "made", "scale"])
    parser.add_argument("--rows", type=int, default=11_200, help="for scale")
    options = parser.parse_args()

    def rows(names: Sequence[str]) -> list[tuple[str, str]]:
        return list(zip(*(column(options.data, name) for name in names[:2]), strict=True))

    if options.what == "scale":
        # Captions have few names to anchor on, so the band is at its widest.
        case = made(rows(TUNING["en-de"])[: options.rows], seed=1)
        started = time.process_time()
        score = strict_f1([case], together=True)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        print(f"{len(case[0]):,} sentences: {time.process_time() - started:.0f} s, {peak:.0f} MB, {score}")
        return
    if options.what == "parice":
        sets = {"ParIce": parice(options.data / "community/parice")}
    else:
        corpora = {name: rows(names) for name, names in MADE.items()}
        sets = {
            name: [made(own[at : at + 60], at) for at in range(0, 600, 60)] for name, own in corpora.items()
        }
    for name, cases in sets.items():
        unrelated = [(one[0], other[1]) for one, other in zip(cases, [*cases[3:], *cases[:3]], strict=True)]
        accepted = sum(bool(align_documents([both])[0]) for both in unrelated)
        print(
            f"{name}: as folders {strict_f1(cases, True)}; one by one {strict_f1(cases, False)}; "
            f"{accepted} of {len(unrelated)} unrelated accepted"
        )


if __name__ == "__main__":
    main()
