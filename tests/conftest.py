import os
from pathlib import Path

import pytest

# Tests run side by side on few cores, where spinning thread pools only get in each other's way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real corpora (docs/benchmarks.md), which is not part of the repository."""
    folder = Path(os.environ.get("COUPLE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real corpora: set COUPLE_TEST_DATA")
    return folder
