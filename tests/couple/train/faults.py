"""What can go wrong in a trainer, as preludes for `train_forked`: each takes the process's rank last."""

import json
import os
import resource
import sys

import torch

from couple.distributed import sharding
from couple.models import head
from couple.models.system import System
from couple.train.loop import Trainer
from langbins.store import Store


def _before_each_step(action):
    step = Trainer._step

    def hooked(self, work, started):
        action(work)
        return step(self, work, started)

    Trainer._step = hooked


def _at(step, victim, rank, action):
    _before_each_step(lambda work: action() if (work.step, rank) == (step, victim) else None)


def signal_at(step, victim, number, rank):
    _at(step, victim, rank, lambda: os.kill(os.getpid(), number))


def crash_at(step, victim, rank):
    _at(step, victim, rank, lambda: 1 / 0)


def no_room_from(step, rank):
    """The system refuses to let any file grow as large as a checkpoint's."""
    _at(step, 0, rank, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)))


def nan_in(steps, victim, rank):
    now, forward = [0], System.forward

    def poisoned(self, *arguments):
        loss, tokens = forward(self, *arguments)
        return loss * (float("nan") if now[-1] in steps and rank == victim else 1), tokens

    _before_each_step(lambda work: now.append(work.step))
    System.forward = poisoned


def little_memory(victims, rank):
    """The loss of a large sub-batch meets the allocator's refusal, with layers gathered around it."""
    loss = head.chunked_loss

    def hungry(states, *arguments):
        if len(states) > 40 and rank in victims:
            torch.empty(2**60, dtype=torch.uint8)
        return loss(states, *arguments)

    head.chunked_loss = hungry
    # The wait for a process that never comes.
    sharding._MEETING_SECONDS = 60 if len(victims) > 1 else 0.1


def noting_rows(path, rank):
    """Appends a line for each pass that this process runs."""

    def note(work):
        with path.open("a") as file:
            for each in work.passes:
                rows = work.sub_batches[each.index].places()
                facts = {"step": work.step, "rank": rank, "route": str(each.batch.route), "rows": rows}
                file.write(json.dumps(facts) + "\n")

    _before_each_step(note)


def noting_builds(path, rank):
    """Appends the name of each entry that this process builds in the token store."""
    build = Store._build

    def noted(self, folder, fill):
        with path.open("a") as file:
            file.write(f"{folder.name}\n")
        build(self, folder, fill)

    Store._build = noted


def with_more_threads(victim, rank):
    torch.set_num_threads(2 if rank == victim else 1)


def in_own_folder(parent, rank):
    os.chdir(parent / str(rank))


def without_pickle(rank):
    def refuse(*_arguments, **_options):
        raise AssertionError("pickle was used")

    torch.save = torch.load = torch.distributed.distributed_c10d._object_to_tensor = refuse
    sys.addaudithook(lambda event, _arguments: refuse() if event == "pickle.find_class" else None)
