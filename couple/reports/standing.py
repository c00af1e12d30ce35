"""Works out what the report opens with: how far a run has come, how good it is, and what to do next."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from filelock import FileLock, Timeout

from couple.console import quoted
from couple.evaluation.faithfulness import summary
from couple.evaluation.tables import below_copying
from couple.reports.history import History
from couple.runs.inputs import is_round
from couple.runs.run import Run
from couple.runs.state import SavedState
from langbins.errors import InputError

_NAMED_DIRECTIONS = 5


@dataclass(frozen=True)
class Standing:
    """A run's status and totals, the sentences about it, and the next commands by their purpose."""

    status: str
    tokens: int
    seconds: float
    problems: list[str]
    remarks: list[str]
    commands: dict[str, str]


def is_at_work(run: Run) -> bool:
    """Whether a trainer holds the run's lock."""
    try:
        with suppress(NotImplementedError):
            if (lock := run.path / ".lock").exists():
                FileLock(lock).acquire(timeout=0).lock.release()
    except OSError as error:
        return isinstance(error, Timeout)
    return False


def standing(run: Run, history: History, steps: int, untrained: Collection[str], training: bool) -> Standing:
    saved, is_finished, tokens, seconds = 0, False, history.tokens, history.seconds
    with suppress(IndexError, KeyError, OSError, ValueError, InputError):
        progress = SavedState.read(run.checkpoint(run.steps()[0])).progress
        saved, is_finished = progress.step, run.is_finished_at(progress.step)
        # The checkpoint counts the steps since the last logged one.
        if saved > history.logged_step:
            tokens, seconds = tokens + progress.tokens, seconds + progress.seconds
    results = history.best["directions"] if history.best else {}
    trained = {direction: own for direction, own in results.items() if direction not in untrained} or results
    problems, remarks = _verdict(trained) if trained else ([], [])
    path, patience = quoted(run.path.resolve()), run.spec().training.patience
    go_on = f"couple train --continue-training {path}"
    if training:
        status = "Training"
        commands = {"If a reload no longer moves the time above, the run was killed. To go on": go_on}
    elif is_finished and (saved >= steps or patience):
        is_early = saved < steps
        status = "Finished" + f" early, since {patience} validations brought no better score" * is_early
        longer = (
            f" --set training.steps={2 * steps}"
            + f" --set training.patience={2 * (patience or 0)}" * is_early
        )
        commands = {"To train longer": go_on + longer} if problems else {}
        commands |= {
            "To try it": f"couple serve {path}",
            "To score it": f"couple evaluate {path} TEST_FILE...",
        }
    else:
        if saved >= history.step and saved:
            status, cause = "Stopped", f"It was stopped after step {saved:,} of {steps:,}, which is saved."
        else:
            start = (
                f"step {saved:,}, its last checkpoint" if saved else "the start, since it has no checkpoint"
            )
            status, cause = "Interrupted", f"It was killed, or ended in an error. It goes on from {start}."
        problems, commands = [f"The run is not finished. {cause}", *problems], {"To go on": go_on}
    if is_round(run.path) and not is_finished:
        remarks.append("This run is one round. The same `couple add-language` command finishes all of them.")
    return Standing(status, tokens, seconds, problems, remarks, commands)


def _verdict(results: dict[str, dict[str, Any]]) -> tuple[list[str], list[str]]:
    """The problems and the remarks. Older runs have no copy baseline, and no counts of names."""
    score = fmean(own["chrf++"] for own in results.values())
    scale = "0 shares nothing with the reference translations, and 100 equals them"
    remarks = [f"The best validation has a chrF++ of {score:.1f}, where {scale}."]
    if not all("copy_chrf++" in own for own in results.values()):
        return [], remarks
    copy = fmean(own["copy_chrf++"] for own in results.values())
    remarks[0] += f" Copying the input gets {copy:.1f}."
    counts: dict[str, Any] = {
        kind: {key: sum(own[kind][key] for own in results.values()) for key in ("kept", "total")}
        for kind in ("names", "numbers")
    }
    loops, rows = (sum(own[key] for own in results.values()) for key in ("loops", "rows"))
    remarks.append(f"{summary(counts | {'loops': loops}, rows).capitalize()}.")
    problems = below_copying("The model", score, copy) or [
        verdict
        for name, own in results.items()
        for verdict in below_copying(name, own["chrf++"], own["copy_chrf++"])
    ]
    if not problems:
        remarks.insert(
            0,
            "The model does better than copying. Have a speaker read its translations before you rely on it.",
        )
    if more := problems[_NAMED_DIRECTIONS:]:
        problems[_NAMED_DIRECTIONS:] = [f"The same holds for {len(more)} more of the directions."]
    return problems, remarks
