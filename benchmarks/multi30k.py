"""A new model on Multi30k en:de, 5 epochs: python -m benchmarks.multi30k --data MULTI30K"""

from pathlib import Path
from typing import Any

from benchmarks.arms import Arm, aligned, parser, report

SIZES = {"width": 256, "encoder_layers": 3, "decoder_layers": 3, "heads": 4, "ffn": 1024, "vocab_size": 8000}


def spec(data: Path, source: str, target: str) -> dict[str, Any]:
    return {
        "models": {"anchor": {"new": SIZES, "languages": [source, target]}},
        "data": {
            "train": [aligned(data, "train", source, target)],
            "valid": [aligned(data, "val", source, target)],
            "directions": [f"{source}:{target}"],
        },
        "training": {"epochs": 5, "lr": 0.0015, "warmup": 0.15, "tokens_per_step": 1024, "log_steps": 50},
    }


def main() -> None:
    options = parser(__doc__).parse_args()
    arm = Arm(options.work / "multi30k").train(spec(options.data, "en", "de"), options.set)
    files = aligned(options.data, options.split, "en", "de")["files"].values()
    report("en:de", **arm.scores("en:de", *files, "--beams", 4), **arm.costs())


if __name__ == "__main__":
    main()
