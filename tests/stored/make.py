"""Stores a tiny half-finished run of the present format version: python -m tests.stored.make

Run it once, when the version is raised. A stored run is never made again: it stands for users' old runs.
"""

import json
import shutil
import tempfile
from pathlib import Path

from couple.spec.schema import FORMAT_VERSION
from tests import tiny
from tests.commands import couple, events, write_spec

SIZES = {"width": 16, "encoder_layers": 1, "decoder_layers": 1, "heads": 2, "ffn": 16, "vocab_size": 60}
SPEC = {
    "models": {
        "anchor": {"from": "./anchor", "languages": ["en"], "train": "none"},
        "czech": {"new": SIZES, "languages": ["cs"], "dropout": 0},
        "slovak": {
            "derive": {"from": "anchor", "vocab_size": 60},
            "languages": ["sk"],
            "lora_rank": 2,
            "dropout": 0,
        },
    },
    "data": {"train": ["rows.jsonl"], "directions": ["en:cs", "cs:sk"]},
    "training": {"steps": 160, "lr": 0.02, "log_steps": 10, "save_steps": 1000, "precision": "fp32"},
}
ROWS = [
    {"en": "The dog sees a horse.", "cs": "Pes vidí koně.", "sk": "Pes vidí koňa."},
    {"en": "My brother hears the big river.", "cs": "Můj bratr slyší řeku.", "sk": "Môj brat počuje rieku."},
    {"en": "A young woman is looking for a girl.", "cs": "Žena hledá děvče.", "sk": "Žena hľadá dievča."},
]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        shutil.copytree(tiny.folder("byt5"), work / "anchor")
        (work / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))
        command = ["train", "--coupling", write_spec(work / "spec.json", SPEC), "--cache", work / "cache"]
        couple(*command, "--output", work / "run", "--stop-after", 150)
        couple(*command, "--output", work / "whole")
        (work / "last_step.json").write_text(json.dumps(events(work / "whole")[-1]) + "\n")
        unwanted = shutil.ignore_patterns("cache", "whole", "report.html", ".lock")
        shutil.copytree(work, Path(__file__).with_name(f"version-{FORMAT_VERSION}"), ignore=unwanted)


if __name__ == "__main__":
    main()
