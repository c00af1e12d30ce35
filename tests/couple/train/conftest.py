import shutil

import pytest

from couple.train.validation import Validator
from tests.commands import train
from tests.couple.train.small import spec


@pytest.fixture(scope="module", autouse=True)
def _short(short_outputs):
    pass


@pytest.fixture(scope="package")
def reference(tmp_path_factory):
    """`spec()`, trained without a stop. It has the checkpoints of steps 4 and 8."""
    run = tmp_path_factory.mktemp("reference") / "run"
    train(run, spec())
    return run


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def finished(reference, run):
    return shutil.copytree(reference, run)


@pytest.fixture
def halfway(finished):
    """As a kill before the last save leaves it."""
    shutil.rmtree(finished / "checkpoints" / "step-0000008")
    return finished


@pytest.fixture
def scores(monkeypatch):
    """The scores that the coming validations give: a tiny run's own are too erratic to plan with."""
    coming, validate = [], Validator.__call__
    monkeypatch.setattr(Validator, "__call__", lambda self: validate(self) | {"score": coming.pop(0)})
    return coming
