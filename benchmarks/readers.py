"""A multilingual encoder reads for t5-small: python -m benchmarks.readers --data MULTI30K"""

import json
from itertools import islice
from pathlib import Path

from benchmarks.arms import Arm, parser, report

ANCHOR = "google-t5/t5-small"
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# By arm: the reader, the languages that it adds, and the source languages of the pairs.
ARMS = {
    "minilm": (MINILM, ["cs", "fr"], ["en"]),
    "xlmr": ("FacebookAI/xlm-roberta-base", ["cs"], ["en"]),
    "minilm-500": (MINILM, ["cs"], ["cs"]),
    "minilm-both": (MINILM, ["cs"], ["cs", "en"]),
    "derive-500": (None, ["cs"], ["cs"]),
}
CZECH_PAIRS = 500


def as_table(data: Path, work: Path, split: str, source: str, count: int | None) -> Path:
    """Writes the first pairs of a language and German into one file."""
    work.mkdir(parents=True, exist_ok=True)
    sides = [(data / f"{split}.{code}").read_text(encoding="utf-8").splitlines() for code in (source, "de")]
    rows = (json.dumps({source: one, "de": other}) + "\n" for one, other in zip(*sides, strict=True))
    (path := work / f"{split}-{source}.jsonl").write_text("".join(islice(rows, count)), encoding="utf-8")
    return path


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--arms", nargs="+", choices=list(ARMS), default=list(ARMS))
    arguments.add_argument("--pairs", type=int, help="train on only the first English-German pairs")
    arguments.add_argument("--valid-rows", type=int, default=300)
    arguments.add_argument("--beams", type=int, default=4)
    options = arguments.parse_args()
    for name in options.arms:
        reader, added, sources = ARMS[name]
        counts, folders = {"en": options.pairs, "cs": CZECH_PAIRS}, (options.data, options.work / name)
        command = [
            "add-language",
            ANCHOR,
            "--language",
            ",".join(added),
            *(["--reader", reader] if reader else []),
        ]
        command += ["--data", *(as_table(*folders, "train", code, counts[code]) for code in sources)]
        command += ["--valid", as_table(*folders, "val", sources[0], options.valid_rows)]
        arm = Arm(options.work / name / "run").command(*command, settings=options.set)
        for language in added:
            files = (options.data / f"{options.split}.{code}" for code in (language, "de"))
            scores = arm.scores(f"{language}:de", *files, "--beams", options.beams)
            report(name, direction=f"{language}:de", **scores, **arm.costs())


if __name__ == "__main__":
    main()
