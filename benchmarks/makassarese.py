"""Indonesian to Makassarese from 6,600 pairs: python -m benchmarks.makassarese --data NUSATRANSLATION"""

from pathlib import Path
from typing import Any

from sacrebleu import BLEU, CHRF

from benchmarks.arms import Arm, couple, parser, report
from benchmarks.czech import ANCHOR
from langbins.corpus import Corpus, Row
from langbins.formats import read
from langbins.store.cleaning import normalise

COLUMNS = {"ind_text": "id", "tgt_text": "mak"}
BOTH = {"languages": ["id", "mak"]}
ARMS: dict[str, dict[str, Any]] = {
    "new": {"anchor": {"new": {}} | BOTH},
    # t5-small knows neither language, but it can copy, which close languages need most.
    "derive": {"anchor": {"from": ANCHOR, "train": "none"}, "added": {"derive": {"from": "anchor"}} | BOTH},
}


def spec(data: Path, arm: str) -> dict[str, Any]:
    train, valid = ({"path": str(data / f"{split}.csv"), "columns": COLUMNS} for split in ("train", "valid"))
    return {"models": ARMS[arm], "data": {"train": [train], "valid": [valid], "directions": ["id:mak"]}}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--arm", choices=list(ARMS), default="derive")
    arguments.add_argument("--stop-after", type=int, metavar="STEP", help="score the run as it is then")
    options = arguments.parse_args()
    arm = Arm(options.work / f"makassarese-{options.arm}")
    arm.train(spec(options.data, options.arm), options.set, options.stop_after)
    units = read(Corpus(options.data / f"{options.split}.csv", columns=COLUMNS))
    rows = [unit for unit in units if isinstance(unit, Row)]
    sources, references = ([normalise(row.texts[code]) for row in rows] for code in COLUMNS.values())
    path = arm.run.with_suffix(".id")
    path.write_text("".join(f"{line}\n" for line in sources), encoding="utf-8")
    # Training saw whole posts, so they are translated whole.
    outputs = couple(
        "translate", arm.run, "--from=id", "--to=mak", "--input", path, "--no-split", "--beams=4"
    )
    report("copying", **_scores(sources, references))
    report(options.arm, **_scores(outputs.splitlines(), references), **arm.costs())


def _scores(outputs: list[str], references: list[str]) -> dict[str, Any]:
    """Lower-cased, as the published scores are."""
    metrics = {"bleu": BLEU(lowercase=True), "chrf++": CHRF(word_order=2, lowercase=True)}
    scores = {
        name: round(metric.corpus_score(outputs, [references]).score, 1) for name, metric in metrics.items()
    }
    return scores | {"signatures": {name: str(metric.get_signature()) for name, metric in metrics.items()}}


if __name__ == "__main__":
    main()
