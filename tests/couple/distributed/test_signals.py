"""Ctrl-C, once and twice."""

import os
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

import couple as api
from couple.runs import checkpoint
from tests.commands import train, write_spec
from tests.couple.train.small import assert_same, checkpoints, spec, train_forked

pytestmark = pytest.mark.slow

# As a trainer does: it listens, and saves once it has been told to stop.
SLOW_SAVER = """
import os, sys, time
from couple.distributed.signals import StopSignals, pass_on

def work(seconds):
    signals = StopSignals()
    with signals.listening():
        os.write(1, b"listening\\n")
        while not signals.received:
            time.sleep(0.01)
        os.write(1, b"saving\\n")
        time.sleep(seconds)
        os.write(1, b"saved\\n")
    pass_on(*signals.received)
"""
LAUNCHING = """
import sys
from couple.__main__ import main
from couple.cli.main import app
from couple.distributed.launcher import run_in_processes

app.command("save")(lambda: run_in_processes(2, "saver.work", {"seconds": float(seconds)}))
seconds = sys.argv.pop()
main(["save"])
"""


def ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


def twice_while_saving(step, _rank):
    seal = checkpoint.seal

    def interrupted(folder):
        if folder.name.endswith(str(step)):
            ctrl_c()
            ctrl_c()
        seal(folder)

    checkpoint.seal = interrupted


def test_a_second_ctrl_c_ends_a_save_at_once_and_the_run_goes_on_from_the_one_before(tmp_path):
    run = tmp_path / "run"
    said = train_forked(run, spec(), 1, prelude=partial(twice_while_saving, 8), status=-signal.SIGINT)
    assert said.count("A second Ctrl-C ends at once") == 1 and "Traceback" not in said
    assert checkpoints(run) == [4]
    train(run, spec(), "--device", "cpu")
    train(tmp_path / "whole", spec(), "--device", "cpu")
    assert_same(run, tmp_path / "whole")


@pytest.mark.parametrize(("presses", "saved"), [(1, [2]), (2, [])])
def test_in_a_library_call_ctrl_c_raises_keyboard_interrupt(tmp_path, presses, saved):
    def press(progress):
        for _ in range(presses if progress == api.Progress("Training", 1, 8) else 0):
            ctrl_c()

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            api.fit(spec(), tmp_path / "run", progress=press)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert checkpoints(tmp_path / "run") == saved


def in_a_terminal(folder, *arguments):
    """In a process group of its own, all of which gets a terminal's Ctrl-C."""
    return subprocess.Popen(
        [sys.executable, *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path])},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.parametrize(("presses", "seconds", "rest"), [(1, 0.5, "saved\nsaved\n"), (2, 60, "")])
def test_with_workers_each_ctrl_c_counts_once(tmp_path, presses, seconds, rest):
    (tmp_path / "saver.py").write_text(SLOW_SAVER)
    with in_a_terminal(tmp_path, "-c", LAUNCHING, str(seconds)) as launcher:
        assert [launcher.stdout.readline() for _ in range(2)] == ["listening\n"] * 2
        os.killpg(launcher.pid, signal.SIGINT)
        assert [launcher.stdout.readline() for _ in range(2)] == ["saving\n"] * 2
        if presses == 2:
            time.sleep(1)
            os.killpg(launcher.pid, signal.SIGINT)
        # The pipes close only when the workers have ended too.
        assert (launcher.stdout.read(), launcher.wait()) == (rest, 130)
        (line,) = launcher.stderr.read().splitlines()
    assert "A second Ctrl-C" in line


@pytest.mark.parametrize("module", ["rich", "torch"])
def test_ctrl_c_in_the_first_moments_gives_no_traceback(tmp_path, module):
    (tmp_path / f"{module}.py").write_text("import os, time; os.kill(os.getpid(), 2); time.sleep(60)")
    command = [
        "-m",
        "couple",
        "train",
        "--coupling",
        write_spec(tmp_path / "spec.json", spec()),
        "--output",
        tmp_path / "run",
    ]
    with in_a_terminal(tmp_path, *command) as process:
        assert (process.stderr.read(), process.wait()) == ("", 130)
