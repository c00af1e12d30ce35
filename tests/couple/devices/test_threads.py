import os
import subprocess
import sys

import pytest

from tests.commands import SAMPLES

pytestmark = pytest.mark.slow

# Tells what torch would be loaded with, and spares the seconds that loading takes.
COMMAND = """
import os, sys
from couple.__main__ import main

def watch(event, arguments):
    if event == "import" and arguments[0] == "torch":
        print(os.environ.get("GOMP_SPINCOUNT"), flush=True)
        os._exit(0)

sys.addaudithook(watch)
main(sys.argv[1:])
"""
TRAIN = ["train", "--coupling", SAMPLES / "specs.json"]
ADD = ["add-language", SAMPLES, "--language", "cs", "--data", SAMPLES / "valid.cs", SAMPLES / "valid.en"]


@pytest.mark.parametrize(
    ("command", "given", "spins"),
    [
        (TRAIN, {}, "1000"),
        (ADD, {}, "1000"),
        (TRAIN, {"GOMP_SPINCOUNT": "7"}, "7"),
        (TRAIN, {"OMP_WAIT_POLICY": "ACTIVE"}, "None"),
    ],
)
def test_torch_is_loaded_with_brief_waits_unless_the_user_has_chosen(command, given, spins, tmp_path):
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("GOMP_", "OMP_WAIT"))}
    arguments = [sys.executable, "-c", COMMAND, *command, "--output", tmp_path / "run"]
    assert subprocess.check_output(arguments, env=clean | given, text=True).strip() == spins
