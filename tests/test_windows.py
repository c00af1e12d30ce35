"""One process under the rules that Windows has for files, as far as another system can apply them."""

import errno
import os
import re
import sys
from functools import partial
from pathlib import Path

import psutil
import pytest

from benchmarks.forks import Forks
from langbins import arrays
from tests import short, tiny
from tests.commands import SAMPLES
from tests.couple.train.small import checkpoints

pytestmark = pytest.mark.slow


def windows_rules(root, _rank):
    """No name holds a reserved character, and nothing that is open or mapped is moved or removed."""
    busy = []

    def check(event, arguments):
        if busy or event not in ("open", "os.mkdir", "os.rename", "os.remove", "shutil.rmtree"):
            return
        paths = [Path(each) for each in arguments[:2] if isinstance(each, str | Path)]
        for path in (path for path in paths if path.is_relative_to(root)):
            assert not re.search(r'[<>:"|?*]', str(path)), path
            if event not in ("open", "os.mkdir") and not path.name.endswith(".lock"):
                busy.append(True)
                held = [*psutil.Process().open_files(), *psutil.Process().memory_maps()]
                busy.clear()
                if any(Path(each.path).is_relative_to(path) for each in held):
                    os.write(2, f"In use: {path}\n".encode())
                    raise PermissionError(errno.EACCES, "The file is in use", str(path))

    arrays.SMALLEST_MAP = 1
    sys.addaudithook(check)


@pytest.mark.skipif(sys.platform != "linux", reason="psutil lists mapped files only on Linux")
def test_a_language_is_added_resumed_and_scored(tmp_path, short_outputs):
    command = ["add-language", tiny.folder("t5"), "--language", "cs", "--output", tmp_path / "run"]
    command += ["--data", SAMPLES / "valid.en", SAMPLES / "valid.cs", "--cache", tmp_path / "cache"]
    command += ["--set=training.steps=3", "--set=training.keep_checkpoints=1", "--set=training.valid_steps=3"]
    prelude = short.inherited(partial(windows_rules, tmp_path))
    for options in (["--stop-after", 1], []):
        with Forks([*command, *options], 1, tmp_path / "log", prelude) as forks:
            forks.finish()
        assert "In use" not in forks.log.read_text(encoding="utf-8")
    assert checkpoints(tmp_path / "run") == [3]
