"""A multilingual encoder reads for a language model: python -m benchmarks.prefix --data MULTI30K"""

from benchmarks.arms import Arm, parser, report
from benchmarks.readers import MINILM, as_table

WRITER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--pairs", type=int, help="train on only the first German-English pairs")
    arguments.add_argument("--valid-rows", type=int, default=300)
    arguments.add_argument("--beams", type=int, default=4)
    arguments.add_argument("--score", nargs="*", default=["de", "cs"], help="the source languages to score")
    arguments.add_argument("--processes", type=int, default=1)
    options = arguments.parse_args()
    folders = options.data, options.work / "prefix"
    command = [
        "add-language",
        WRITER,
        "--language",
        "de,cs",
        "--reader",
        MINILM,
        "--processes",
        options.processes,
    ]
    command += ["--data", as_table(*folders, "train", "en", options.pairs)]
    command += ["--valid", as_table(*folders, "val", "en", options.valid_rows)]
    arm = Arm(options.work / "prefix/run").command(*command, settings=options.set)
    for language in options.score:
        files = (options.data / f"{options.split}.{code}" for code in (language, "en"))
        scores = arm.scores(f"{language}:en", *files, "--beams", options.beams)
        report("prefix", direction=f"{language}:en", **scores, **arm.costs())


if __name__ == "__main__":
    main()
