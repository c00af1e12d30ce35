"""Turns the plan's steps into this process's tensors, one step ahead of the training thread."""

import zlib
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import torch

from couple.distributed.replication import Replicated
from couple.models.batch import Batch
from couple.models.encoder_cache import EncoderCache
from couple.prepare.prepared import Prepared
from couple.train.schedule import Schedule
from langbins.directions import Route
from langbins.plan import SubBatch


@dataclass(frozen=True)
class Pass:
    """One forward and backward pass. One of weight 0 only keeps a sharded process in step with the others."""

    index: int
    batch: Batch
    seed: int
    weight: float


@dataclass(frozen=True)
class StepBatch:
    """The rows of one step, and this process's passes over them."""

    step: int
    epoch: int
    stage: int
    # Real target tokens by route, and the sub-batches, of all processes.
    routes: dict[Route, int]
    sub_batches: list[SubBatch]
    passes: list[Pass]

    @property
    def tokens(self) -> int:
        return sum(self.routes.values())


class StepLoader:
    """The steps of a run as tensors."""

    def __init__(self, prepared: Prepared, schedule: Schedule, parallel: Replicated) -> None:
        self._prepared, self._schedule, self._parallel = prepared, schedule, parallel
        self._training = prepared.spec.training

    def after(self, step: int) -> Generator[StepBatch, None, None]:
        with ThreadPoolExecutor(1) as worker:
            coming = worker.submit(self.load, step + 1)
            # The schedule may grow meanwhile, but never at its last step.
            while step < self._schedule.steps:
                batch, step = coming.result(), step + 1
                if step < self._schedule.steps:
                    coming = worker.submit(self.load, step + 1)
                yield batch

    def encoder_cache(self, step: int) -> EncoderCache:
        """Rebuilds the cache as it was after this step. The states themselves are encoded when needed."""
        cache = self._prepared.encoder_cache()
        for number in range(1, step + 1) if cache.encoders else ():
            if cache.is_full:
                break
            for batch in (each.batch for each in self.load(number).passes):
                if batch.route.encoder in cache.encoders and not self._prepared.system.adapts(batch.route):
                    cache.note(batch.route.encoder, batch.source, batch.mask)
        return cache

    def load(self, number: int) -> StepBatch:
        stage = self._schedule.stage(number)
        plan = self._prepared.plans[stage]
        step = plan.step(plan.state_at(number - 1))
        sub_batches = step.sub_batches(self._training.budget)
        passes = [
            self._pass(number, sub_batch, weight)
            for sub_batch, weight in self._parallel.own_passes(sub_batches)
        ]
        # Not the plan's, which a stage with less data counts faster.
        epoch = (number - 1) // self._prepared.steps_per_epoch + 1
        return StepBatch(number, epoch, stage, step.routes, sub_batches, passes)

    def _pass(self, step: int, sub_batch: SubBatch, weight: float) -> Pass:
        batch = self._prepared.system.batch(sub_batch.route, sub_batch.examples())
        # A CPU's generator takes only 32 bits of a seed.
        seed = zlib.crc32(f"{self._training.seed} {step} {sub_batch.index}".encode())
        if self._parallel.group.device.type == "cuda":
            # A new thread is on GPU 0, where each process would otherwise open a context of its own.
            with torch.cuda.device(self._parallel.group.device):
                batch = batch.pinned()
        return Pass(sub_batch.index, batch, seed, weight)
