"""The `sacrebleu` command, which couple's scores must equal."""

import json
import subprocess
import sys


def sacrebleu_text(systems, references, *options):
    """What it prints for BLEU and chrF++ of each of the files `systems`."""
    metrics = ["-m", "bleu", "chrf", "--chrf-word-order", "2", "-w", "6"]
    command = [sys.executable, "-m", "sacrebleu", references, "-i", *systems, *metrics, *options]
    return subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout


def sacrebleu(hypotheses, references, *options):
    return json.loads(sacrebleu_text([hypotheses], references, "-f", "json", *options))
