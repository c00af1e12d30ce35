"""Decides whether a run may go on as it is now asked to, and says what has changed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch

from couple.console import say, warn
from couple.kernels import stock_layers
from couple.models.restore import SystemState, relocated, require_referenced
from couple.prepare.prepared import Prepared
from couple.runs import checkpoint
from couple.runs.artifact import Artifact
from couple.runs.checkpoint import OPTIMIZER, SPEC
from couple.runs.migrations import lacks_machine_text, load_stored_spec
from couple.runs.run import Run
from couple.runs.state import SavedState, TrainState
from couple.spec.changes import LENGTH, MEMORY, changes, completed
from couple.spec.schema import Spec
from couple.train.accelerator import Accelerator
from couple.train.job import FROM_WEIGHTS
from couple.train.logger import RunLogger
from couple.train.loss_scale import device_name
from couple.train.schedule import Schedule
from couple.versions import package_version
from langbins.errors import InputError

_LIBRARIES = ("couple", "torch", "transformers", "tokenizers", "peft")
_SHOWN_CHARACTERS = 200


@dataclass(frozen=True)
class Resume:
    """The checkpoint that a run goes on from, and the spec that it goes on with."""

    folder: Path
    # The spec to go on with, and the one that the checkpoint was trained with.
    spec: Spec
    stored: Spec
    saved_state: SavedState

    @staticmethod
    def of(run: Run, step: int, given: Spec) -> "Resume":
        folder = run.checkpoint(step)
        stored = load_stored_spec(folder / SPEC)
        spec = completed(given, run.spec())
        refused = [change for change in changes(stored, spec) if not change.allowed]
        if refused:
            lines = [
                "{} was {}, and is now {}".format(each.key, *_shown(each.old, each.new)) for each in refused
            ]
            raise _refusal(run.path, "settings that alter the run have changed", lines)
        return Resume(folder, spec, stored, SavedState.read(folder))

    def saved(self, locations: Mapping[str, str]) -> SystemState:
        """The checkpoint, with its pretrained models looked for where the spec or `--model` now has them."""
        saved = Artifact.named(self.folder).state()
        require_referenced(saved.manifest, locations)
        models = dict(saved.manifest.models)
        for name, model in self.spec.models.items():
            config, before = models[name], self.stored.models[name]
            moved = (model.from_, model.revision) != (before.from_, before.revision)
            if config.source and isinstance(model.from_, str) and moved:
                source = config.source.at(model.from_, model.revision)
                models[name] = config.model_copy(update={"source": source})
        return relocated(
            replace(saved, manifest=saved.manifest.model_copy(update={"models": models})), locations
        )

    @property
    def is_slim(self) -> bool:
        return not (self.folder / OPTIMIZER).exists()

    def restore(self, accelerator: Accelerator, schedule: Schedule, state: TrainState) -> None:
        """Gives the registered states and the optimizer their saved values, but for a longer length."""
        steps, patience = schedule.steps, self.spec.training.patience
        accelerator.restore(
            self.saved_state.model_dump(),
            {} if self.is_slim else checkpoint.read_tensors(self.folder / OPTIMIZER),
        )
        self._set_length(schedule, steps)
        if self.is_slim and not state.is_finished(schedule, patience):
            raise InputError(
                f"{self.folder} has no {OPTIMIZER}, so the run cannot be made longer. {FROM_WEIGHTS}"
            )

    def require_same_data(self, prepared: Prepared) -> None:
        before, now = self.saved_state.data, prepared.fingerprints()
        names = {
            f"data.{kind}.{index}": entry.table.name
            for kind, entries in (("train", prepared.train), ("valid", prepared.valid))
            for index, entry in enumerate(entries)
        }
        different = [key for key in before | now if before.get(key) != now.get(key)]
        made = {f"data.train.{index}" for index, entry in enumerate(prepared.train) if entry.spec.translate}
        corpora = {key for key in different if key.startswith("data.")}
        if corpora and corpora <= made & before.keys() and lacks_machine_text(self.folder):
            warn(
                f"The machine-made text of {', '.join(names[key] for key in sorted(corpora))} differs from "
                "the checkpoint's, whose release did not keep it. The run goes on with the new text."
            )
            return
        lines = [
            f"{key} ({names.get(key, 'now gone')}) has other text"
            for key in different
            if key.startswith("data.")
        ]
        lines = lines or [
            f"{key} had {before.get(key, 'no rows')}, and now has {now.get(key, 'none')}" for key in different
        ]
        if lines:
            raise _refusal(self.folder.parents[1], "its data has changed", lines)

    def _set_length(self, schedule: Schedule, steps: int) -> None:
        """Takes on a new length. The warm-up and the stages' borders stay, and the decay is stretched."""
        now, then = self.spec.training, self.stored.training
        if (now.epochs, now.steps) == (then.epochs, then.steps):
            return
        if steps < (before := schedule.steps - schedule.added):
            key = "epochs" if self.stored.training.epochs else "steps"
            setting = f"training.{key}={getattr(self.stored.training, key)}"
            line = f"it had {before} steps ({setting}), and now has {steps}"
            raise _refusal(self.folder.parents[1], "it can only be made longer", [line])
        schedule.steps = max(steps, schedule.steps)
        schedule.added = schedule.steps - steps

    def keep_finished_weights(self, run: Run, state: TrainState) -> None:
        """Makes the weights that a run had finished with its best, so they serve until they are beaten."""
        saved = self.saved_state
        if not saved.progress.is_finished(saved.timetable, self.stored.training.patience):
            return
        if average := run.average_for(state.step):
            state.best_step, state.best_score = state.step, average.score
        elif state.best_step is None:
            state.best_step = state.step

    def forget_other_scores(self, prepared: Prepared, state: TrainState) -> None:
        """Forgets a best score of other rows. The best checkpoint stays until the next validation."""
        caps = {each.training.rows_a_direction(len(prepared.validation)) for each in (self.stored, self.spec)}
        if len(caps) > 1 and any(len(references.sources) >= min(caps) for references in prepared.validation):
            state.best_score, state.validations_since_best = None, 0
            say("The validation rows have changed, so the next validation counts as the best so far.")

    def changed(self, environment: Mapping[str, Any]) -> dict[str, list[Any]]:
        """The old and the new value of what differs from the checkpoint's environment."""
        old = self.saved_state.environment
        # A setting that an earlier release lacked was off.
        return {
            key: [old.get(key), new]
            for key, new in environment.items()
            if (old.get(key) or None) != (new or None)
        }

    def announce(self, logger: RunLogger, environment: Mapping[str, Any], steps: int) -> None:
        say(f"Resuming from {self.folder}.")
        logger.event("resume")
        if steps != (before := self.saved_state.timetable.steps):
            logger.event("length", before=before, now=steps)
            say(
                f"The run now has {steps} steps, not {before}: the warm-up stays, and the decay is stretched."
            )
        if changed := self.changed(environment):
            logger.event("change", changed=changed)
            listed = "; ".join(f"{key} from {old} to {new}" for key, (old, new) in changed.items())
            say(f"Changed since the checkpoint: {listed}. The run keeps its rows, but not its exact bytes.")


def environment(spec: Spec, accelerator: Accelerator) -> dict[str, Any]:
    """What a resume may change at the price of exactness."""
    found = {key: getattr(spec.training, key) for key in MEMORY}
    found |= {"precision": accelerator.precision, "processes": accelerator.group.size}
    device = accelerator.group.device
    found["device"] = device_name(device)
    # The threads decide in which order a CPU adds.
    found["threads"] = torch.get_num_threads() if device.type == "cpu" or found.get("offload") else None
    found["stock_layers"] = stock_layers()
    return found | {name: package_version(name) for name in _LIBRARIES}


def _shown(*values: Any) -> list[str]:
    """Long values are shown from a little before the place where they differ."""
    texts = [json.dumps(value, ensure_ascii=False) for value in values]
    is_long = max(map(len, texts)) > _SHOWN_CHARACTERS
    alike = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(*texts, strict=False)))
    start = max(alike - _SHOWN_CHARACTERS // 4, 0) if is_long else 0
    end = start + _SHOWN_CHARACTERS
    return ["…" * bool(start) + text[start:end] + "…" * (len(text) > end) for text in texts]


def _refusal(run: Path, cause: str, lines: list[str]) -> InputError:
    remedy = (
        "Undo the change, or train from step 1 with --coupling and a new --output. "
        f"A resume may raise the length ({', '.join(LENGTH)}), and change memory and record settings."
    )
    return InputError("\n  ".join([f"{run} cannot be resumed, since {cause}:", *lines]) + f"\n{remedy}")
