import pytest
import torch

from couple.distributed.group import ProcessGroup
from couple.prepare.prepared import prepare
from couple.spec.loading import load_spec
from tests.browser import browser  # noqa: F401


@pytest.fixture
def prepared(tmp_path):
    """Prepares a spec, given as a mapping, in a store that is this test's own."""
    return lambda spec: prepare(load_spec(spec), tmp_path / "store", ProcessGroup(torch.device("cpu")))
