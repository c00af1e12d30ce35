import gc
import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.commands", "tests.couple.train.small")

# Tests run side by side on few cores, where spinning thread pools only get in each other's way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
# So that `precision: auto` is fp32 on every processor, as the tests' tolerances assume.
os.environ.setdefault("ONEDNN_MAX_CPU_ISA", "AVX512_CORE")


# The imports make a million objects, and Python would walk through them all again and again.
gc.set_threshold(50_000, 10, 1000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if {"sample_run", "browser", "real_data"} & set(item.fixturenames):
            item.add_marker("slow")
    # Tests of real corpora are part of the suite only where COUPLE_TEST_DATA names their folder.
    if not os.environ.get("COUPLE_TEST_DATA"):
        config.hook.pytest_deselected(items=[item for item in items if "real_data" in item.fixturenames])
        items[:] = [item for item in items if "real_data" not in item.fixturenames]


@pytest.fixture(scope="module", autouse=True)
def _frozen_heap():
    """couple collects garbage after each training, which is slow unless the imports are exempt."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="module")
def short_outputs():
    from tests import short

    with short.capped():
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real corpora (docs/benchmarks.md), which is not part of the repository."""
    return Path(os.environ["COUPLE_TEST_DATA"])


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """One temporary folder for all of pytest-xdist's workers."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session", autouse=True)
def _token_store(shared_folder):
    os.environ["COUPLE_CACHE"] = str(shared_folder / "cache")


@pytest.fixture(scope="session")
def sample_run(shared_folder, _token_store):
    """data_samples/specs.json, trained to its end. Copy it before changing anything in it.

    COUPLE_TEST_RUN names such a run, to save the minute that training takes.
    """
    from filelock import FileLock

    from couple.decoding.outputs import length_cap
    from tests import short
    from tests.commands import SAMPLES, couple

    if "COUPLE_TEST_RUN" in os.environ:
        return Path(os.environ["COUPLE_TEST_RUN"])
    run = shared_folder / "sample-run"
    with FileLock(shared_folder / "sample-run.lock"), short.capped(length_cap):
        couple("train", "--coupling", SAMPLES / "specs.json", "--output", run)
    return run
