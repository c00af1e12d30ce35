"""From two documents, or from a spoiled table, to a trained language."""

import csv
import json

import pytest

import couple as api
from couple.audit import suspects
from tests import tiny
from tests.commands import SAMPLES, TINY, couple, write_spec
from tests.couple.adding.additions import add, spec_of
from tests.couple.alignment.texts import rows, slipped

CLEAN = rows(100)


def written(path, pairs):
    path.write_text("".join(f"{one}\t{other}\n" for one, other in [("en", "liv"), *pairs]), encoding="utf-8")
    return path


@pytest.fixture
def data(tmp_path):
    pairs = slipped(CLEAN, 20, 90)
    pairs[3], pairs[7] = pairs[3][::-1], (pairs[7][0],) * 2
    return written(tmp_path / "pairs.tsv", pairs)


def trained_rows(run):
    return json.loads((run / "audit.json").read_bytes())["bins"][0]["rows"]


@pytest.mark.slow
def test_rows_are_mended_before_any_is_held_out_and_a_resume_decides_nothing(data, tmp_path, monkeypatch):
    before, run = data.read_bytes(), tmp_path / "run"
    arguments = [tiny.folder("nllb"), "liv", run, "--data", data]
    said = add(*arguments, "--stop-after", 1).err
    assert "pairs.tsv: the sides slip from line 22 to line 91." in said
    assert "mended 70 rows (69 slipped, 1 swapped)" in said and "set aside 2 rows" in said
    held = [json.loads(line) for line in (run / "inputs/valid.jsonl").read_bytes().splitlines()]
    assert len(held) == 4 and {(row["en"], row["liv"]) for row in held} <= set(CLEAN)
    assert trained_rows(run) == 94 and data.read_bytes() == before

    with monkeypatch.context() as patch:
        patch.delattr(suspects, "find_suspects")
        add(*arguments, "--stop-after", 2)
    couple("train", "--continue-training", run)
    # Improving mends the old data again, with the new.
    add(
        run,
        "liv",
        tmp_path / "more",
        "--data",
        written(tmp_path / "more.tsv", rows(10, 1)),
        "--stop-after",
        1,
    )
    assert trained_rows(tmp_path / "more") == 104


@pytest.mark.slow
def test_mending_can_be_turned_off(data, tmp_path):
    run = tmp_path / "run"
    said = add(
        tiny.folder("nllb"), "liv", run, "--data", data, "--set=data.clean.mends=null", "--stop-after", 1
    )
    assert "slip" not in said.err and not (run / "inputs/mends.jsonl").exists() and trained_rows(run) == 95


@pytest.mark.slow
def test_clean_data_leaves_no_trace(livonian):
    assert "clean" not in spec_of(livonian[0])["data"] and "mended" not in livonian[1].err


def test_check_lists_every_suspect_by_file_and_line(data, tmp_path):
    spec = write_spec(tmp_path / "spec.json", {"models": {"m": {"new": TINY}}, "data": {"train": str(data)}})
    arguments = ["check", "--coupling", spec, "--suspects"]
    assert "the sides slip from line 22" in couple(*arguments, tmp_path / "suspects.csv").out
    with (tmp_path / "suspects.csv").open(encoding="utf-8-sig", newline="") as file:
        found = {(row["file"], int(row["line"])): row["reason"].split(":")[0] for row in csv.DictReader(file)}
    reasons = {5: "swapped", 9: "untranslated"} | dict.fromkeys(range(22, 92), "slipped")
    assert found == {("pairs.tsv", line): reason for line, reason in reasons.items()}
    assert "--overwrite" in couple(*arguments, tmp_path / "suspects.csv", status=2).err
    assert "is an input" in couple(*arguments, data, "--overwrite", status=2).err


def test_align_can_use_a_run(sample_run, tmp_path):
    files = [tmp_path / f"text.{code}" for code in ("en", "de")]
    for path in files:
        path.write_bytes(b"".join((SAMPLES / f"test{path.suffix}").read_bytes().splitlines(True)[:12]))
    seen = []
    found = api.align(
        *files,
        languages="en,de",
        output=tmp_path / "out.tsv",
        sentences=True,
        model=sample_run,
        progress=seen.append,
    )
    assert found["pairs"] == 12 and seen[-1].task == "Translating en:de"
