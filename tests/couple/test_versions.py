import os
import subprocess
import sys

import pytest

from tests import tiny

pytestmark = pytest.mark.slow


def test_a_torchvision_for_another_torch_is_named(tmp_path):
    for name, text in {
        "torchvision/__init__.py": "raise RuntimeError('operator torchvision::nms does not exist')",
        "torchvision-0.26.0.dist-info/METADATA": "Name: torchvision\nVersion: 0.26.0\n",
    }.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-m", "couple", "translate", tiny.folder("nllb"), "--from", "en", "--to", "de"]
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    ended = subprocess.run(command, input="Hello.", env=variables, capture_output=True, text=True)
    assert ended.returncode == 2, ended.stderr
    assert "torchvision 0.26.0 does not load" in ended.stderr and "pip uninstall torchvision" in ended.stderr
