"""Jobs: generators that ask for sentences to be decoded, so that the requests of many lines share batches.

A job yields the texts that it wants translated, and is sent the hypotheses for each. Most jobs ask once.
One that has to try again, as after a lost placeholder, asks in the next round with all the others that do.
"""

from collections.abc import Callable, Generator, Iterable
from itertools import islice
from typing import NamedTuple, TypeVar

from couple.decoding.constraint import Constraint
from couple.pausing import pause

T = TypeVar("T")
Q = TypeVar("Q")


class Hypothesis(NamedTuple):
    """One output of the model for a sentence."""

    text: str
    # Summed over its tokens, of which the end token is one.
    log_probability: float = 0.0
    cut: bool = False
    has_unknown: bool = False
    in_pieces: bool = False


class Constrained(str):
    """A text that is to be decoded under a constraint."""

    constraint = Constraint()


# For each text, its hypotheses, best first.
Answers = list[list[Hypothesis]]
Asking = Generator[list[Q], Answers, T]
Job = Asking[str, T]


def together(jobs: Iterable[Asking[Q, T]]) -> Asking[Q, list[T]]:
    """One job that does all of `jobs`, a round at a time."""
    results: dict[int, T] = {}
    waiting: list[tuple[int, Asking[Q, T], Answers | None]] = [
        (index, job, None) for index, job in enumerate(jobs)
    ]
    while waiting:
        asked = []
        for index, job, answer in waiting:
            pause()
            try:
                asked.append((index, job, next(job) if answer is None else job.send(answer)))
            except StopIteration as stop:
                results[index] = stop.value
        answers = iter((yield [text for _, _, texts in asked for text in texts]) if asked else [])
        waiting = [(index, job, list(islice(answers, len(texts)))) for index, job, texts in asked]
    return [results[index] for index in range(len(results))]


def labelled(job: Job[T], label: Q) -> Asking[tuple[Q, str], T]:
    """The job with a label on each text that it asks for, such as its direction."""
    return _mapped(job, lambda text: (label, text))


def constrained(job: Job[T], constraint: Constraint) -> Job[T]:
    """The job with each text that it asks for decoded under a constraint."""

    def marked(text: str) -> str:
        text = Constrained(text)
        text.constraint = constraint
        return text

    return _mapped(job, marked)


def _mapped(job: Job[T], change: Callable[[str], Q]) -> Asking[Q, T]:
    answers: Answers | None = None
    while True:
        try:
            texts = next(job) if answers is None else job.send(answers)
        except StopIteration as stop:
            return stop.value
        answers = yield list(map(change, texts))


def finish(job: Asking[Q, T], decode: Callable[[list[Q]], Answers]) -> T:
    answers: Answers | None = None
    while True:
        try:
            asked = next(job) if answers is None else job.send(answers)
        except StopIteration as stop:
            return stop.value
        answers = decode(asked)
