"""A multilingual encoder reads for t5-small: python -m benchmarks.readers --data MULTI30K"""

from itertools import islice
from pathlib import Path

from benchmarks.arms import Arm, parser, report

ANCHOR = "google-t5/t5-small"
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# By arm: the reader, the languages that it adds, and the source language of the pairs.
ARMS = {
    "minilm": (MINILM, ["cs", "fr"], "en"),
    "xlmr": ("FacebookAI/xlm-roberta-base", ["cs"], "en"),
    "minilm-500": (MINILM, ["cs"], "cs"),
    "derive-500": (None, ["cs"], "cs"),
}
CZECH_PAIRS = 500


def first_lines(data: Path, work: Path, split: str, languages: list[str], count: int | None) -> list[Path]:
    work.mkdir(parents=True, exist_ok=True)
    paths = [work / f"{split}-{count or 'all'}.{language}" for language in languages]
    for path in paths:
        with (data / f"{split}{path.suffix}").open("rb") as lines:
            path.write_bytes(b"".join(islice(lines, count)))
    return paths


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--arms", nargs="+", choices=list(ARMS), default=list(ARMS))
    arguments.add_argument("--pairs", type=int, help="train on only the first English-German pairs")
    arguments.add_argument("--valid-rows", type=int, default=300)
    arguments.add_argument("--beams", type=int, default=4)
    options = arguments.parse_args()
    for name in options.arms:
        reader, added, source = ARMS[name]
        count, folders = options.pairs if source == "en" else CZECH_PAIRS, (options.data, options.work / name)
        command = [
            "add-language",
            ANCHOR,
            "--language",
            ",".join(added),
            *(["--reader", reader] if reader else []),
        ]
        command += ["--data", *first_lines(*folders, "train", [source, "de"], count)]
        command += ["--valid", *first_lines(*folders, "val", [source, "de"], options.valid_rows)]
        arm = Arm(options.work / name / "run").command(*command, settings=options.set)
        for language in added:
            files = (options.data / f"{options.split}.{code}" for code in (language, "de"))
            scores = arm.scores(f"{language}:de", *files, "--beams", options.beams)
            report(name, direction=f"{language}:de", **scores, **arm.costs())


if __name__ == "__main__":
    main()
