import pytest
import torch

from couple.data.preparing import prepare
from couple.spec.loading import load_spec
from couple.team import Team


@pytest.fixture
def prepared(tmp_path):
    """Prepares a spec, given as a mapping, in a store that is this test's own."""
    return lambda spec: prepare(load_spec(spec), tmp_path / "store", Team(torch.device("cpu")))
