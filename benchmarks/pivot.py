"""Czech joins a frozen en:de model with cs-en pairs only: python -m benchmarks.pivot --data MULTI30K

The frozen model is that of benchmarks.multi30k, which is trained first unless --work holds it.
"""

from pathlib import Path
from typing import Any

from sacrebleu import BLEU, CHRF

from benchmarks import multi30k
from benchmarks.arms import Arm, aligned, couple, parser, report

# Chosen so that the arms take about the same processor time, teaching included.
EPOCHS = 3
CZECH: dict[str, dict[str, Any]] = {
    "derive": {"derive": {"from": "anchor", "vocab_size": 8000}, "lora_rank": 64, "lr": 0.003},
    "new": {"new": {"width": 256, "vocab_size": 8000}, "lr": 0.002},
}


def taught_spec(data: Path, anchor: Path, method: str) -> dict[str, Any]:
    teaching = {"translate": {"direction": "en:de", "with": "anchor"}, "directions": ["cs:de"]}
    return {
        "models": {
            "anchor": {"from": {"run": str(anchor), "model": "anchor"}, "dropout": 0},
            "czech": CZECH[method] | {"reads": ["cs"], "writes": [], "dropout": 0},
        },
        "data": {"train": [aligned(data, "train", "cs", "en") | teaching]},
        "training": {"epochs": EPOCHS, "tokens_per_step": 1024, "log_steps": 50},
    }


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--method", choices=list(CZECH), default="derive")
    options = arguments.parse_args()
    data, work = options.data, options.work
    anchor = Arm(work / "multi30k").train(multi30k.spec(data, "en", "de"))
    files = aligned(data, options.split, "cs", "en", "de")["files"]

    taught = Arm(work / f"taught-{options.method}")
    taught.train(taught_spec(data, anchor.run, options.method), options.set)
    report(options.method, **taught.scores("cs:de", files["cs"], files["de"], "--beams", 4), **taught.costs())

    first = Arm(work / "pivot").train(multi30k.spec(data, "cs", "en"), [f"training.epochs={EPOCHS}"])
    english = work / "pivot.en"
    into_english = ["--from", "cs", "--to", "en", "--input", files["cs"], "--output", english, "--overwrite"]
    couple("translate", first.run, *into_english)
    german = couple("translate", anchor.run, "--from", "en", "--to", "de", "--input", english).splitlines()
    references = [Path(files["de"]).read_text(encoding="utf-8").splitlines()]
    metrics = {"bleu": BLEU(), "chrf++": CHRF(word_order=2)}
    scores = {
        name: round(metric.corpus_score(german, references).score, 1) for name, metric in metrics.items()
    }
    report("pivot", **scores, **first.costs())


if __name__ == "__main__":
    main()
