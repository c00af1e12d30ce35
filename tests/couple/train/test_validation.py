import os
import shutil
import signal
from functools import partial

import pytest

from couple.train.checkpointer import Checkpointer
from couple.translate.batches import BatchDecoder
from couple.translate.engine import TorchEngine
from couple.translate.jobs import Hypothesis
from tests.commands import SAMPLES, TINY, couple, events, sample, train
from tests.couple.train.small import assert_same, folder, spec, state, train_forked

pytestmark = pytest.mark.slow

SPEC = spec(valid=True, valid_steps=4, keep_checkpoints=1)


def signal_in_validation(count, victim, rank):
    """SIGTERM comes while the decoder is at its first token of that validation."""
    generate, calls = TorchEngine.generate, []

    def signalled(self, *arguments):
        calls.append(None)
        if len(calls) == count and rank == victim:
            os.kill(os.getpid(), signal.SIGTERM)
        return generate(self, *arguments)

    TorchEngine.generate = signalled


@pytest.mark.parametrize(("processes", "count"), [(1, 2), (2, 1)])
def test_a_signal_cuts_a_validation_short_and_the_resume_is_exact(tmp_path, processes, count):
    run, whole = tmp_path / "run", tmp_path / "whole"
    train_forked(whole, SPEC, processes)
    train_forked(run, SPEC, processes, prelude=partial(signal_in_validation, count, 0), status=143)
    assert state(run)["progress"]["validation_due"] and len(events(run, "validation")) == count - 1
    # As a kill leaves it while that checkpoint is being saved again.
    folder(run).rename(folder(run).with_name(f".partial-{folder(run).name}"))
    train_forked(run, SPEC, processes)
    assert_same(run, whole)
    assert state(run)["progress"] | {"seconds": 0} == state(whole)["progress"] | {"seconds": 0}


def test_a_validation_translates_with_the_weights_of_its_own_step(tmp_path):
    found = {}
    for interval in (1, 3):
        train(tmp_path / str(interval), spec(valid=True, steps=3, valid_steps=interval, lr=0.1))
        found[interval] = [event["directions"] for event in events(tmp_path / str(interval), "validation")]
    assert found[1][0] != found[1][-1] == found[3][-1]


def test_many_directions_share_a_budget_and_their_batches(run, monkeypatch):
    languages, sizes, generate = ["en", "de", "fr", "cs"], [], TorchEngine.generate
    monkeypatch.setattr(
        TorchEngine,
        "generate",
        lambda self, framing, sources, *rest: (
            sizes.append(len(sources)) or generate(self, framing, sources, *rest)
        ),
    )
    data = {"train": [sample("train", *languages, limit=8)], "valid": [sample("valid", *languages)]}
    many = {"models": {"anchor": {"new": TINY}}, "data": data, "training": {"steps": 1, "valid_total": 25}}
    assert "takes 2 rows of each of 12 directions" in train(run, many).err
    results = events(run, "validation")[0]["directions"]
    assert [each["rows"] for each in results.values()] == [2] * 12 and sizes[:4] == [6] * 4
    english = (SAMPLES / "valid.en").read_text(encoding="utf-8").splitlines()
    sources = [
        one["source"] for name, each in results.items() if name.startswith("en") for one in each["samples"]
    ]
    assert sources == english[:6]


def test_a_huge_line_is_left_out_of_validation_and_evaluation_and_named(run, tmp_path):
    files = {code: shutil.copy(SAMPLES / f"valid.{code}", str(tmp_path)) for code in ("en", "cs")}
    for code in files:
        first, second, *_ = (SAMPLES / f"valid.{code}").read_text(encoding="utf-8").splitlines()
        (tmp_path / f"valid.{code}").write_text(f"{first}\n{(second + ' ') * 1000}\n", encoding="utf-8")
    huge = spec(steps=4)
    huge["data"]["valid"] = [{"files": files, "directions": ["en:cs"]}]
    assert "over 4000 characters (first on line 2)" in train(run, huge).err
    assert events(run, "validation")[0]["directions"]["en:cs"]["rows"] == 1
    assert {"names", "numbers", "loops", "copy_chrf++"} < events(run, "validation")[0]["directions"][
        "en:cs"
    ].keys()
    result = couple("evaluate", run, *files.values(), "--directions", "en:cs", "--beams", 1)
    assert "over 20000 characters are not scored (1)" in result.err and "line 2" in result.err
    assert "en:cs is not usable yet" in result.out


def test_a_signal_during_the_last_save_takes_its_course(run, monkeypatch):
    save, averaging = Checkpointer.save, spec(valid=True, save_steps=4, average=2)

    def signalled(self, state, *arguments):
        save(self, state, *arguments)
        if state.step == 8:
            signal.raise_signal(signal.SIGUSR1)

    with monkeypatch.context() as patched:
        patched.setattr(Checkpointer, "save", signalled)
        train(run, averaging, status=128 + signal.SIGUSR1)
    assert "The average of steps 4, 8" in train(run, averaging).err


def test_a_total_that_changes_no_row_keeps_the_best_score(run):
    # The weights hardly move, so a later validation ties with the first at most.
    settled = spec(valid=True, valid_steps=4, lr=1e-12)
    train(run, settled, "--stop-after", 4)
    train(run, settled, "--set", "training.valid_total=8000")
    assert state(run)["progress"]["best_step"] == 4


@pytest.mark.parametrize(("every", "is_mended"), [(6, True), (1, False)])
def test_loops_are_mended_unless_most_lines_have_one(run, monkeypatch, every, is_mended):
    sources = (SAMPLES / "valid.en").read_text(encoding="utf-8").splitlines()[:6]

    def scripted(self, texts, beams, progress):
        looping = [text in sources[::every] and not hasattr(text, "constraint") for _, text in texts]
        return [[Hypothesis("ja " * 6 if loops else "Sie schläft.")] for loops in looping]

    monkeypatch.setattr(BatchDecoder, "decode", scripted)
    data = {"train": [sample("train", "en", "de", limit=8)], "valid": [sample("valid", "en", "de", limit=6)]}
    models = {"anchor": {"new": TINY}}
    train(run, {"models": models, "data": data | {"directions": ["en:de"]}, "training": {"steps": 1}})
    [event] = events(run, "validation")
    assert event["directions"]["en:de"]["loops"] == (0 if is_mended else 6)
