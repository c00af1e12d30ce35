"""couple's time as a share of each other trainer's. A share is taken within a round, since machines drift."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import median

from benchmarks.figures import Figure
from benchmarks.time_to_score.recipes import Task
from benchmarks.time_to_score.trials import Result

_AIMS = {"seq2seq": 1 / 3, "eole": 1 / 3, "earlier": 1 / 2}


def figures(task: Task, results: Mapping[str, Sequence[Result]]) -> Iterator[Figure]:
    """A share is judged only if couple reaches the task's score, or else the lower one of the other."""
    own, *others = task.recipes
    scores = {name: median(result.score for result in rounds) for name, rounds in results.items()}
    for name, rounds in results.items():
        value = (
            f"{scores[name]:.1f} {task.metric} in {_spread([result.seconds for result in rounds], '.0f')} s"
        )
        yield Figure(name, value, f"{task.score:g} {task.metric}", scores[name] >= task.score)
    for other in others:
        if {own.name, other.name} <= results.keys():
            rounds = zip(results[own.name], results[other.name], strict=True)
            shares, aim = [ours.seconds / theirs.seconds for ours, theirs in rounds], _AIMS[other.trainer]
            is_comparable = scores[own.name] >= min(task.score, scores[other.name])
            met = is_comparable and median(shares) <= aim
            yield Figure(f"couple's time over {other.name}'s", _spread(shares, ".2f"), f"{aim:.2f}", met)


def _spread(values: Sequence[float], style: str) -> str:
    extremes = f" ({min(values):{style}} to {max(values):{style}})" if len(values) > 1 else ""
    return f"{median(values):{style}}{extremes}"
