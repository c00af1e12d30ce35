"""`processes=N`: real workers, started by a call."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import couple as api
from couple.distributed.launch import WorkerFailed
from couple.distributed.launcher import run_in_processes
from couple.progress import reporting_to
from tests import tiny
from tests.commands import SAMPLES
from tests.couple.distributed import calls
from tests.couple.train.small import logged

pytestmark = pytest.mark.slow


def call(function, count=1):
    return run_in_processes(count, f"{calls.__name__}.{function.__name__}", {})


def test_a_thread_gets_the_result_progress_and_output_of_two_processes(tmp_path, capsys):
    told, files = [], [SAMPLES / "valid.en", SAMPLES / "valid.cs"]

    def add(**options):
        settings = {"training.steps": 2, "training.log_steps": 1, "models.czech.lora_rank": 2}
        model = tiny.folder("t5")
        return api.add_language(
            model, "cs", files, tmp_path / "run", settings=settings, device="cpu", **options
        )

    def note(progress):
        told.append((progress, threading.current_thread()))

    with ThreadPoolExecutor(1) as pool:
        added = pool.submit(add, processes=2, progress=note).result()
        thread = pool.submit(threading.current_thread).result()
    assert logged(added.run, "processes") == [2, 2]
    assert [each for each in told if each[0].task == "Training"] == [
        (api.Progress("Training", step, 2), thread) for step in (1, 2)
    ]
    assert capsys.readouterr().err.count("step 2/2") == 1
    assert added.evaluation and added == add()


def test_a_mistake_is_the_same_input_error(tmp_path):
    with pytest.raises(api.InputError) as alone:
        api.fit({"models": {}}, tmp_path / "run")
    with pytest.raises(api.InputError) as spread:
        api.fit({"models": {}}, tmp_path / "run", processes=2)
    assert str(spread.value) == str(alone.value)
    with pytest.raises(api.InputError, match="processes must be at least 1"):
        api.evaluate("run", "test.tsv", processes=0)


def test_the_error_is_the_cause_and_not_the_loss_of_its_process():
    with pytest.raises(WorkerFailed, match=r"(?s)Process 1 failed.*ZeroDivisionError"):
        call(calls.lose_the_second, 2)


def test_the_caller_adds_no_lines_of_its_own_to_those_of_the_workers(monkeypatch, capsys):
    monkeypatch.setattr("couple.progress._QUIET_SECONDS", 2)
    with reporting_to(None, aloud=True):
        call(calls.work_in_silence)
    assert not capsys.readouterr().err


def test_a_full_disk_stays_an_os_error():
    with pytest.raises(OSError, match="No space left"):
        call(calls.fill_the_disk)


def test_a_callback_that_raises_ends_the_workers():
    def cancel(progress):
        raise TimeoutError(progress.done)

    with pytest.raises(TimeoutError) as error, reporting_to(cancel):
        call(calls.work_until_stopped)
    with pytest.raises(ProcessLookupError):
        os.kill(error.value.args[0], 0)


@pytest.mark.parametrize("to_caller", [True, False])
def test_a_signal_takes_its_course_only_in_a_caller_that_got_it(to_caller):
    def send(progress):
        os.kill(os.getpid() if to_caller else progress.done, signal.SIGTERM)

    got = []
    before = signal.signal(signal.SIGTERM, own := lambda number, _: got.append(number))
    try:
        with reporting_to(send):
            assert call(calls.work_until_stopped) == "saved"
        assert signal.getsignal(signal.SIGTERM) is own
    finally:
        signal.signal(signal.SIGTERM, before)
    assert got == [signal.SIGTERM] * to_caller
