"""What is compared with what."""

from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Work:
    """A pre-norm Transformer with tied embeddings, its corpus, and how long it is timed."""

    corpus: Literal["multi30k", "generated"] = "multi30k"
    # A count of BPE pieces to learn, or a pretrained tokenizer.
    vocabulary: int | str = 8000
    width: int = 256
    layers: int = 3
    heads: int = 4
    ffn: int = 1024
    tokens_per_step: int = 2048
    warmup_steps: int = 8
    timed_steps: int = 16

    def flops_per_token(self, vocab_size: int, sources_per_target: float) -> float:
        """Of the linear layers and the head, forward and backward, for one real target token."""
        square, ffn = self.width**2, 2 * self.width * self.ffn
        # Each side has six square projections a layer: cross-attention's keys and values are the source's.
        return 6 * (self.layers * (6 * square + ffn) * (1 + sources_per_target) + vocab_size * self.width)


@dataclass(frozen=True)
class Job:
    """One training process."""

    name: str
    trainer: Literal["couple", "seq2seq", "eole"]
    work: Work
    # With these, couple gets a model for each language instead of one for English and German.
    languages: tuple[str, ...] = ()
    idle_languages: tuple[str, ...] = ()
    trim: bool = False


@dataclass(frozen=True)
class Case:
    """`job` should reach `speed` times the fastest of `rivals`, in at most `memory` times its memory."""

    job: Job
    rivals: tuple[Job, ...]
    speed: float
    memory: float | None = None


_BASE = Work()
_SHORT = replace(_BASE, warmup_steps=4, timed_steps=12)
_LARGE = Work(vocabulary="FacebookAI/xlm-roberta-base", warmup_steps=1, timed_steps=2)
_BIG = Work("generated", 32000, 1024, 6, 16, 4096, tokens_per_step=16384, warmup_steps=10, timed_steps=50)
_IDLE = ("es", "it", "pt", "nl", "sv", "da", "fi", "et", "pl", "hu", "ro", "tr", "lt", "lv")

_ONE_DIRECTION = Job("couple", "couple", _BASE)
_LARGE_SEQ2SEQ = Job("seq2seq-250k", "seq2seq", _LARGE)

CASES = {
    "base": Case(_ONE_DIRECTION, (Job("seq2seq", "seq2seq", _BASE), Job("eole", "eole", _BASE)), speed=1.3),
    "four-way": Case(
        Job("couple-four-way", "couple", _BASE, languages=("en", "de", "fr", "cs")),
        (_ONE_DIRECTION,),
        speed=0.9,
    ),
    "large-vocabulary": Case(Job("couple-250k", "couple", _LARGE), (_LARGE_SEQ2SEQ,), speed=2, memory=0.25),
    "trim": Case(
        Job("couple-trim", "couple", replace(_SHORT, vocabulary=_LARGE.vocabulary), trim=True),
        (_LARGE_SEQ2SEQ,),
        speed=10,
    ),
    "idle-models": Case(
        Job("couple-16-models", "couple", _SHORT, languages=("en", "de"), idle_languages=_IDLE),
        (Job("couple-2-models", "couple", _SHORT, languages=("en", "de")),),
        speed=1 / 1.05,
    ),
    "big": Case(Job("couple-big", "couple", _BIG), (Job("seq2seq-big", "seq2seq", _BIG),), speed=1.5),
}
