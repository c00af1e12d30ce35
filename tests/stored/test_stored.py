"""Runs that earlier releases wrote. If one fails here, so do users' runs: convert the old format."""

import json
import shutil
from pathlib import Path

import pytest

from tests.commands import couple, events


@pytest.mark.parametrize("version", [1])
def test_a_stored_run_translates_and_resumes(version, tmp_path):
    stored = shutil.copytree(Path(__file__).with_name(f"version-{version}"), tmp_path / "stored")
    rows = [json.loads(line) for line in (stored / "rows.jsonl").read_bytes().splitlines()]

    def assert_translates(*options):
        sources = "".join(row["en"] + "\n" for row in rows)
        result = couple("translate", stored / "run", "--from", "en", "--to", "cs", *options, stdin=sources)
        assert result.out.splitlines() == [row["cs"] for row in rows]

    assert_translates("--model", f"anchor={stored / 'anchor'}")
    said = couple("train", "--coupling", stored / "spec.json", "--output", stored / "run").err
    assert "Resuming from" in said
    last, expected = events(stored / "run")[-1], json.loads((stored / "last_step.json").read_bytes())
    assert (last["step"], last["lr"]) == (expected["step"], pytest.approx(expected["lr"]))
    for route, figures in expected["routes"].items():
        assert last["routes"][route] == pytest.approx(figures, rel=1e-3)
    assert_translates()
