"""How this process was launched: the checks of a launcher's set-up, and who reports a failure."""

import os
import re
import sys
import threading
import time
from functools import cache

from langbins.errors import InputError

# In a worker of couple's own launcher, that launcher's process id.
LAUNCHER = "COUPLE_LAUNCHER"
# How long a process that has lost another one, or has failed after it, is given to end by itself.
GRACE_SECONDS = 3.0
_POLL_SECONDS = 0.05

# accelerate launch passes these on to the Accelerator class, which couple does not use.
_IGNORED_PLUGINS = {
    "ACCELERATE_USE_MEGATRON_LM": ("Megatron-LM", "training.sharding=true"),
    "ACCELERATE_USE_PARALLELISM_CONFIG": ("accelerate's parallelism config", "training.sharding=true"),
    "ACCELERATE_DYNAMO_BACKEND": ("accelerate's dynamo backend", "training.compile=true"),
}


class PeerLost(Exception):
    """Another process failed. Its own error is the one to read."""


class WorkerFailed(RuntimeError):
    """A worker was killed, or failed with an error that is no mistake of the user's."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


def world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def is_worker() -> bool:
    return LAUNCHER in os.environ


def is_on(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "no", "false", "0")


def check_launch() -> None:
    ignored = [entry for variable, entry in _IGNORED_PLUGINS.items() if is_on(variable)]
    accumulates = os.environ.get("ACCELERATE_GRADIENT_ACCUMULATION_STEPS", "") not in ("", "0", "1")
    if accumulates and not is_on("ACCELERATE_USE_DEEPSPEED"):
        ignored.append(("accelerate's gradient accumulation", "training.tokens_per_step=N"))
    for plugin, setting in ignored:
        raise InputError(f"couple would ignore {plugin}. Remove it from the launch, and use --set {setting}.")
    for variable in ("SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE"):
        if int(os.environ.get(variable, 1)) > 1 and "WORLD_SIZE" not in os.environ:
            raise InputError(
                f"{os.environ[variable]} tasks were started ({variable}), and each would train on its "
                "own as the main process. Start one task a node, and let it run torchrun or, on one node, "
                "--processes. If the tasks are meant to be separate jobs, set WORLD_SIZE=1."
            )
    if world_size() > 1 and (
        missing := [key for key in ("RANK", "MASTER_ADDR", "MASTER_PORT") if key not in os.environ]
    ):
        raise InputError(
            f"WORLD_SIZE is {world_size()}, but {missing[0]} is not set. Use --processes or torchrun."
        )


def processes_to_start(wanted: int | None) -> int:
    """How many processes this one should start in its place; 1 to do the work itself."""
    check_launch()
    if world_size() == 1:
        if sys.platform == "win32" and (wanted or 1) > 1:
            raise InputError("On Windows, couple works in one process. Leave out --processes, or use WSL.")
        return wanted or 1
    if wanted not in (None, world_size()):
        raise InputError(f"The launcher has already started {world_size()} processes. Leave out --processes.")
    return 1


def processes_of_command(given: int | None) -> int | None:
    """A command's --processes, or the count that `accelerate launch` was given and did not start."""
    check_launch()
    if world_size() > 1 and "TORCHELASTIC_RUN_ID" in os.environ:
        end_with(os.getppid())
    return given or _asked_of_accelerate()


def _asked_of_accelerate() -> int | None:
    """The count that `accelerate launch` was given. Without --multi_gpu, it starts only one process."""
    if "WORLD_SIZE" in os.environ or not {"ACCELERATE_MIXED_PRECISION", "MASTER_ADDR"} <= os.environ.keys():
        return None
    import psutil

    command = " ".join(psutil.Process(os.getppid()).cmdline())
    asked = dict(re.findall(r"--num[-_](processes|machines)[ =](\d+)", command))
    if "processes" not in asked or int(asked.get("machines", 1)) > 1:
        raise InputError(
            "accelerate launch was set up for several processes, but starts only one on each machine, which "
            "would train on its own. Give couple --processes N, or use torchrun for several machines."
        )
    return int(asked["processes"])


@cache
def end_with(launcher: int) -> None:
    """Ends this worker when its launcher is killed, or it would train on and keep the run locked."""

    def watch() -> None:
        while os.getppid() == launcher:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def speaks_for_all(error: BaseException) -> bool:
    """Whether this process should report its error. Under another launcher, only the first to fail does.

    The others wait a moment, since their exit would make the launcher kill it in mid-sentence.
    """
    if world_size() == 1:
        return True
    distributed, is_peer_lost = sys.modules.get("torch.distributed"), isinstance(error, PeerLost)
    if distributed is None or not distributed.is_initialized():
        first = os.environ.get("LOCAL_RANK", "0") == "0"
    elif is_peer_lost:
        first = False
    else:
        try:
            first = distributed.distributed_c10d._get_default_store().add("couple/failed", 1) == 1
        except RuntimeError:
            # The store ends with process 0, which may have been killed before it could speak.
            first, is_peer_lost = False, isinstance(error, RuntimeError)
    if not first:
        time.sleep(GRACE_SECONDS)
    # A launcher ends this process in that time, unless the failure was on another node.
    return first or is_peer_lost
