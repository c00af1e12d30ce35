"""The real launchers, on the loopback address."""

import os
import signal
import sys
import time
from contextlib import contextmanager

import psutil
import pytest

from benchmarks.forks import LOOPBACK, free_port
from tests.commands import train, write_spec
from tests.couple.train.small import assert_same, checkpoints, logged, spec, train_forked

ENDLESS = spec(steps=10**6, warmup=4)


@contextmanager
def started(run, launcher, *options):
    """`python LAUNCHER -m couple train`, and the file that it writes to."""
    command = [sys.executable, *launcher, "-m", "couple", "train", "--device", "cpu", "--output", run]
    command += ["--coupling", write_spec(run.with_suffix(".json"), ENDLESS), *options]
    variables = os.environ | {"GLOO_SOCKET_IFNAME": LOOPBACK, "OMP_NUM_THREADS": "1"}
    log = run.with_suffix(".log")
    with log.open("ab") as file, psutil.Popen([*map(str, command)], env=variables, stderr=file) as process:
        try:
            yield process, log
        finally:
            if process.poll() is None:
                process.kill()


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.02)


@pytest.mark.slow
def test_one_run_goes_through_every_launcher(run, tmp_path):
    with started(run, [], "--processes", 2) as (process, log):
        wait_for(lambda: b"step 1/" in log.read_bytes(), process)
        process.send_signal(signal.SIGUSR1)
        assert process.wait() == 128 + signal.SIGUSR1, log.read_text()
    step = checkpoints(run)[-1]

    accelerate = ["-m", "accelerate.commands.launch", "--cpu", "--num_processes", 2]
    with started(run, accelerate, "--stop-after", step + 1) as (process, log):
        assert process.wait() == 0, log.read_text()

    torchrun = [
        "-m",
        "torch.distributed.run",
        "--nnodes",
        2,
        "--nproc-per-node",
        1,
        "--master-port",
        free_port(),
    ]
    torchrun += ["--master-addr", "127.0.0.1", "--local-addr", "127.0.0.1", "--node-rank"]
    with (
        started(run, [*torchrun, 0], "--stop-after", step + 2) as (first, log),
        started(run, [*torchrun, 1], "--stop-after", step + 2) as (second, _),
    ):
        assert (first.wait(), second.wait()) == (0, 0), log.read_text()

    assert log.read_text().count("Stopped") == 3
    assert logged(run, "processes") == [2] * (step + 2)
    train_forked(tmp_path / "whole", ENDLESS, 2, "--stop-after", step + 2)
    assert_same(run, tmp_path / "whole")


def test_a_killed_worker_ends_all_with_one_error(run):
    with started(run, [], "--processes", 2) as (process, log):
        wait_for(lambda: len(process.children()) == 2, process)
        victim, other = process.children()
        victim.kill()
        assert process.wait() == 128 + signal.SIGKILL
    assert not other.is_running()
    (line,) = log.read_text().splitlines()
    assert "was ended by SIGKILL" in line


def test_workers_end_with_a_killed_launcher(run):
    with started(run, [], "--processes", 2) as (process, _):
        wait_for(lambda: len(process.children()) == 2, process)
        workers = process.children()
        process.kill()

    def is_alive(worker):
        try:
            return worker.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    while any(map(is_alive, workers)):
        if checkpoints(run):
            for worker in workers:
                worker.kill()
            pytest.fail("the workers trained on")
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("variables", "remedy"),
    [
        ({"ACCELERATE_USE_MEGATRON_LM": "true"}, "would ignore Megatron-LM"),
        ({"ACCELERATE_USE_PARALLELISM_CONFIG": "true"}, "--set training.sharding=true"),
        ({"ACCELERATE_DYNAMO_BACKEND": "INDUCTOR"}, "--set training.compile=true"),
        ({"ACCELERATE_GRADIENT_ACCUMULATION_STEPS": "4"}, "training.tokens_per_step"),
        ({"SLURM_STEP_NUM_TASKS": "4"}, "Start one task a node"),
        ({"OMPI_COMM_WORLD_SIZE": "2"}, "Start one task a node"),
        ({"ACCELERATE_MIXED_PRECISION": "no", "MASTER_ADDR": "127.0.0.1"}, "Give couple --processes N"),
    ],
)
def test_a_launch_that_would_not_do_what_it_says_is_refused(run, monkeypatch, variables, remedy):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert remedy in train(run, spec(), status=2).err
    assert not run.exists()


@pytest.mark.slow
def test_processes_inside_a_launcher_are_refused_once(run):
    said = train_forked(run, spec(), 2, "--processes", 3, status=2)
    assert said.count("Leave out --processes") == 1


def test_a_missing_device_lists_those_that_are_there(run):
    assert "Give --device one of: cpu" in train(run, spec(), "--device", "cuda:99", status=2).err
