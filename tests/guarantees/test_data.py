import json

from tests import tiny
from tests.commands import couple, events, train
from tests.reading import write

SOUND = [(f"The dog sees {count} cats.", f"Der Hund sieht {count} Katzen.") for count in range(40)]
FLAWED = {
    "empty side": ("A lonely line.", ""),
    "over 300 characters": ("long " * 70, "lang " * 70),
    "length ratio over 4": ("Yes.", "Ja, aber das ist eine sehr viel längere Antwort als gedacht."),
    "overlap with validation data": ("The cat sleeps.", "Die Katze schläft."),
    "duplicate": SOUND[0],
    "over max_tokens (50)": ("a b " * 30, "b a " * 30),
    "too many cells": ("One", "Eins", "x", "shifted"),
}


def test_nothing_silent(tmp_path):
    """Every dropped row, unknown character, cut output and ignored setting is counted and said."""
    rows = [("en", "de", "Finish"), *SOUND, ("The dog ☃.", "Der Hund."), *FLAWED.values()]
    write(
        tmp_path / "train.tsv", "\n".join("\t".join([*row, "some text"][: max(len(row), 3)]) for row in rows)
    )
    write(tmp_path / "valid.tsv", "en\tde\nThe cat sleeps.\tDie Katze schläft.\nNo answer.\t\n")
    spec = {
        "models": {"anchor": {"from": str(tiny.folder("nllb")), "lora_rank": 4}},
        "data": {
            "train": "train.tsv",
            "valid": "valid.tsv",
            "directions": "en:de",
            "clean": {"max_characters": 300},
        },
        "training": {"steps": 2, "max_tokens": 50, "lr": 1e-9},
    }
    run = tmp_path / "run"

    # The second start has its rows from the store, and must say the same.
    for said in (train(run, spec, "--stop-after", 1).err, train(run, spec).err):
        for line, reason in enumerate(FLAWED, len(SOUND) + 3):
            direction = "" if reason == "too many cells" else " of en:de"
            assert f"train.tsv: dropped 1 row{direction}: {reason} (first on line {line})" in said
        assert "valid.tsv: dropped 1 row of en:de: empty side (first on line 3)" in said
        assert "not read: 'Finish'" in said
        assert "of the characters of en: ☃ (as in train.tsv, line 42)" in said
        assert "models.anchor.lora_rank is ignored" in said

    audit = json.loads((run / "audit.json").read_bytes())
    dropped = sum(drop["rows"] for drop in audit["drops"] if drop["corpus"] == "train.tsv")
    assert audit["bins"][0]["rows"] + dropped == len(rows) - 1

    # A model with random weights never writes its end token.
    assert events(run, "validation")[-1]["directions"]["en:de"]["cut"] == 1
    said = couple("translate", run, "--from", "en", "--to", "de", "--beams", 1, stdin="The dog ɮ.\n").err
    assert "cut" in said
    assert "ɮ" in said
