"""An African language joins t5-small, with the defaults: python -m benchmarks.mafand --data MAFAND_TSN"""

from benchmarks.arms import Arm, couple, parser, report
from benchmarks.czech import ANCHOR
from couple.evaluation.faithfulness import faithfulness, words_of
from couple.evaluation.scores import chrf
from langbins.languages import canonical


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--suffix", default="tsn", help="that of the African language's files")
    options = arguments.parse_args()
    model: object = ANCHOR
    for suffixes in (("en", options.suffix), (options.suffix, "en")):
        source, target = map(canonical, suffixes)
        train, test = (
            [options.data / f"{split}.{suffix}" for suffix in suffixes] for split in ("train", options.split)
        )
        arm = Arm(options.work / f"mafand-{source}-{target}")
        arm.command("add-language", model, "--language", target, "--data", *train, settings=options.set)
        outputs = couple(
            "translate", arm.run, "--from", source, "--to", target, "--input", test[0]
        ).splitlines()
        sources, references = (path.read_text(encoding="utf-8").splitlines() for path in test)
        seen = words_of(train[1].read_text(encoding="utf-8"))
        unseen = [" ".join(words_of(line) - seen) for line in sources]
        report(
            f"{source}:{target}",
            chrf=chrf(outputs, references),
            **faithfulness(sources, outputs, references),
            unseen_names=faithfulness(unseen, outputs, references)["names"],
            **arm.costs(),
        )
        model = arm.run


if __name__ == "__main__":
    main()
