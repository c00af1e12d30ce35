import json

import pytest
from filelock import FileLock

import couple
from couple.server import batcher
from tests.commands import TINY
from tests.serving import serving, synthetic


@pytest.fixture
def long_turns(monkeypatch):
    """The clock decides nothing: a turn ends only at a batch, whose share for one request is fixed."""
    monkeypatch.setattr(batcher, "_TURN_SECONDS", 1000)
    monkeypatch.setattr(batcher, "_BATCH_SECONDS", 0)


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="session")
def translator(sample_run):
    return couple.load(sample_run, device="cpu")


@pytest.fixture(scope="session")
def server(translator):
    with serving(translator) as running:
        yield running


@pytest.fixture(scope="session")
def locked_server(translator):
    """It has a key, and small limits."""
    with serving(translator, api_key="sésame", char_limit=100, file_limit=1) as running:
        yield running


@pytest.fixture(scope="session")
def small_languages(shared_folder):
    """Two unknown languages share the anchor's vocabulary with English. A third is only read."""
    run, rows = shared_folder / "small-languages", shared_folder / "small-languages.jsonl"
    columns = {code: synthetic("train", code)[:300] for code in ("en", "yi", "zgh", "liv")}
    spec = {
        "models": {
            "anchor": {"new": TINY | {"width": 32, "vocab_size": 600}, "languages": ["en", "yi", "zgh"]},
            "livonian": {"new": TINY, "reads": ["liv"], "writes": []},
        },
        "data": {"train": [str(rows)], "directions": ["en:yi", "en:zgh", "yi:zgh", "zgh:yi", "*:en"]},
        "training": {"steps": 100, "lr": 0.01, "tokens_per_step": 256},
    }
    with FileLock(run.with_suffix(".lock")):
        if not rows.exists():
            records = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
            rows.write_text("\n".join(map(json.dumps, records)))
            couple.fit(spec, run, device="cpu")
    return couple.load(run, device="cpu")
