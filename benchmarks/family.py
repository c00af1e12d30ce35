"""Three NusaX languages join t5-small, alone and together, and then a fourth: python -m benchmarks.family

Every arm is scored from English. `--steps` gives a run so many steps for each language that it adds, so the
family trains on as many tokens as the three alone do in all.
"""

import csv
from pathlib import Path

from benchmarks.arms import Arm, parser, report
from benchmarks.czech import ANCHOR

COLUMNS = {"en": "english", "jv": "javanese", "su": "sundanese", "mad": "madurese", "ban": "balinese"}
FAMILY = ["jv", "su", "mad"]
ARMS = {code: [code] for code in FAMILY} | {"family": FAMILY, "ban": ["ban"], "like": ["ban"]}


def table(data: Path, work: Path, split: str, languages: list[str], rows: int | None = None) -> Path:
    """Writes the first rows of a split, in English and these languages."""
    codes, path = ["en", *languages], work / f"nusax-{split}-{rows or 'all'}-{'+'.join(languages)}.csv"
    with (data / f"{split}.csv").open(encoding="utf-8", newline="") as file:
        records = [[record[COLUMNS[code]] for code in codes] for record in csv.DictReader(file)]
    work.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([codes, *records[:rows]])
    return path


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--arms", nargs="+", choices=list(ARMS), default=list(ARMS))
    arguments.add_argument("--effort", default="normal")
    arguments.add_argument("--steps", type=int, help="by default, the length that the effort gives")
    arguments.add_argument("--valid-rows", type=int, help="validate on only the first rows")
    arguments.add_argument("--rows", type=int, help="score only the first rows")
    arguments.add_argument("--beams", type=int, default=4)
    options = arguments.parse_args()
    data, work = options.data, options.work
    for name in options.arms:
        languages, settings = ARMS[name], list(options.set)
        if options.steps:
            steps = options.steps * len(languages)
            settings += [f"training.steps={steps}", f"training.valid_steps={steps}"]
        start = [work / "nusax-family", "--like", "jv"] if name == "like" else [ANCHOR]
        command = ["add-language", *start, "--language", ",".join(languages), "--effort", options.effort]
        command += ["--data", table(data, work, "train", languages)]
        command += ["--valid", table(data, work, "valid", languages, options.valid_rows)]
        arm = Arm(work / f"nusax-{name}").command(*command, settings=settings)
        scored = table(data, work, options.split, languages, options.rows)
        for code in languages:
            scores = arm.scores(f"en:{code}", scored, "--beams", options.beams)
            report(name, direction=f"en:{code}", **scores, **arm.costs())


if __name__ == "__main__":
    main()
