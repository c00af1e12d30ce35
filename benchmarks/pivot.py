"""Czech joins a frozen en:de model with cs-en pairs only: python -m benchmarks.pivot --data MULTI30K

The frozen model is that of benchmarks.multi30k, which is trained first unless --work holds it.
"""

from pathlib import Path
from typing import Any

from sacrebleu import BLEU, CHRF

from benchmarks import multi30k
from benchmarks.arms import Arm, aligned, couple, parser, report

# Chosen so that the two arms take about the same processor time, teaching included.
TAUGHT_EPOCHS = 3
PIVOT_EPOCHS = 3


def taught_spec(data: Path, anchor: Path) -> dict[str, Any]:
    teaching = {"translate": {"direction": "en:de", "with": "anchor"}, "directions": ["cs:de"]}
    return {
        "models": {
            "anchor": {"from": {"run": str(anchor), "model": "anchor"}},
            "czech": {"new": multi30k.SIZES, "reads": ["cs"], "writes": []},
        },
        "data": {
            "train": [aligned(data, "train", "cs", "en") | teaching],
        },
        "training": multi30k.spec(data, "cs", "de")["training"] | {"epochs": TAUGHT_EPOCHS},
    }


def main() -> None:
    options = parser(__doc__).parse_args()
    data, work = options.data, options.work
    anchor = Arm(work / "multi30k").train(multi30k.spec(data, "en", "de"))
    files = aligned(data, options.split, "cs", "en", "de")["files"]

    taught = Arm(work / "taught").train(taught_spec(data, anchor.run), options.set)
    report("coupled", **taught.scores("cs:de", files["cs"], files["de"], "--beams", 4), **taught.costs())

    first = Arm(work / "pivot").train(multi30k.spec(data, "cs", "en"), [f"training.epochs={PIVOT_EPOCHS}"])
    english = work / "pivot.en"
    couple("translate", first.run, "--from", "cs", "--to", "en", "--input", files["cs"], "--output", english)
    german = couple("translate", anchor.run, "--from", "en", "--to", "de", "--input", english).splitlines()
    references = [Path(files["de"]).read_text(encoding="utf-8").splitlines()]
    metrics = {"bleu": BLEU(), "chrf++": CHRF(word_order=2)}
    scores = {
        name: round(metric.corpus_score(german, references).score, 1) for name, metric in metrics.items()
    }
    report("pivot", **scores, **first.costs())


if __name__ == "__main__":
    main()
