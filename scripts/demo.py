"""Trains two coupled models on the synthetic sample corpus, stops and resumes them, and shows the result."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
RUN = "runs/demo"


def couple(why: str, command: str, stdin: str | None = None) -> None:
    print(f"\n# {why}\n$ couple {command}", flush=True)
    if stdin:
        print(stdin, flush=True)
    arguments = [sys.executable, "-m", "couple", *shlex.split(command)]
    if status := subprocess.run(arguments, cwd=ROOT, input=stdin, encoding="utf-8").returncode:
        sys.exit(status)


def main() -> None:
    shutil.rmtree(ROOT / RUN, ignore_errors=True)
    czech = (ROOT / "data_samples/test.cs").read_text(encoding="utf-8").splitlines(keepends=True)
    couple(
        "Train an anchor for English, German and French with a second model for Czech, and stop early.",
        f"train --coupling data_samples/specs.json --output {RUN} --stop-after 100",
    )
    couple("Resume.", f"train --continue-training {RUN}")
    couple(
        "Czech to German was never trained.", f"translate {RUN} --from cs --to de", stdin="".join(czech[:4])
    )
    tests = " ".join(f"data_samples/test.{language}" for language in ("en", "de", "cs"))
    couple("Score trained and untrained directions.", f"evaluate {RUN} {tests}")
    print(f"\nThe report is {RUN}/report.html.")


if __name__ == "__main__":
    main()
