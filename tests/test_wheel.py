"""The built wheel, in an environment that holds nothing but what it declares."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
SOURCES = ("couple", "langbins", "data_samples")


def needed(distribution, extras=(), found=None):
    """All that a distribution requires, as installed beside the tests."""
    found = {} if found is None else found
    for requirement in map(Requirement, distribution.requires or []):
        marker, key = requirement.marker, (requirement.name.lower(), *sorted(requirement.extras))
        if key not in found and (not marker or any(marker.evaluate({"extra": one}) for one in ("", *extras))):
            found[key] = metadata.distribution(requirement.name)
            needed(found[key], requirement.extras, found)
    return found.values()


def test_the_commands_work_from_an_installed_wheel(tmp_path):
    source, environment, home = (tmp_path / name for name in ("source", "environment", "home"))
    for name in SOURCES:
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "build", "--wheel", source], check=True, capture_output=True)
    venv.create(environment, symlinks=True)
    install = ["--python", environment / "bin/python", "install", "--no-deps", *source.glob("dist/*.whl")]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    shutil.rmtree(source)
    site = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    # Links spare the test gigabytes of downloads.
    for distribution in needed(metadata.Distribution.at(next(site.glob("couple-*.dist-info")))):
        for name in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (site / name).exists():
                (site / name).symlink_to(distribution.locate_file(name))
    home.mkdir()

    def couple(*arguments, stdin=None):
        settings = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        command = [environment / "bin/couple", *arguments]
        done = subprocess.run(command, cwd=home, env=settings, input=stdin, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    couple("init", "sample")
    couple(
        "train", "--coupling", "sample/specs.json", "--set=training.steps=20", "--set=training.valid_rows=1"
    )
    assert (
        len(couple("translate", "runs/specs", "--from=en", "--to=cs", stdin="A.\n\nB.\n").splitlines()) == 3
    )
    (home / "runs/specs/report.html").unlink()
    couple("report", "runs/specs")
    assert "en:cs" in (home / "runs/specs/report.html").read_text(encoding="utf-8")
    assert (site / "couple/py.typed").exists() and (site / "langbins/py.typed").exists()
