"""Runs a CTranslate2 export for a translator, under the same length caps as the torch engine."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from ctypes import CDLL
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from couple.console import warn
from couple.decoding.outputs import Output, best_of, finished
from couple.families.control import SourceAs
from couple.models.framing import Framing
from couple.runs.checkpoint import read_json
from langbins.directions import Route
from langbins.errors import InputError

# The key of an export's config.json that says whether it is int8, and whether its states overflow in fp16.
NUMBER_TYPES = "couple_number_types"
_FLOATS = {"fp32": "float32", "bf16": "bfloat16", "fp16": "float16"}
_CPU_BEAMS = 256
_GPU_BEAMS = 1024
# A row's hypotheses, best first: their ids, and their mean log-probability a token.
_Scored = list[tuple[list[int], float]]


def require_ctranslate2() -> None:
    if find_spec("ctranslate2") is None:
        raise InputError("CTranslate2 is not installed. Install it with: pip install 'ctranslate2==4.9.*'")


def starts_itself(folder: Path) -> bool:
    """Whether the decoder has one start token, which a target prefix then leaves out."""
    return read_json(folder / "config.json").get("decoder_start_token") is not None


class CTranslate2Engine:
    """The engine that decodes with a CTranslate2 model."""

    def __init__(self, folder: Path, device: object, source_as: SourceAs) -> None:
        """`device` is a torch device or its name, or "auto"."""
        require_ctranslate2()
        import ctranslate2

        gpu = _gpu(str(device), ctranslate2.get_cuda_device_count)
        self._on_gpu = gpu is not None
        runner = ctranslate2.Translator if source_as == "memory" else ctranslate2.Generator
        self._model = runner(
            str(folder),
            "cuda" if self._on_gpu else "cpu",
            device_index=gpu or 0,
            compute_type="default" if gpu is None else _compute_type(folder, gpu),
            intra_threads=_threads(),
        )
        self._starts_itself = starts_itself(folder)
        self._source, self._target = (_vocabulary(folder, side) for side in ("source", "target"))
        self._target_ids = {token: index for index, token in enumerate(self._target)}

    def batch_rows(self, framing: Framing, beams: int) -> int:
        return max((_GPU_BEAMS if self._on_gpu else _CPU_BEAMS) // beams, 1)

    def generate(
        self, framing: Framing, sources: Sequence[np.ndarray], caps: Sequence[int], beams: int
    ) -> list[Output]:
        """CTranslate2 takes one cap for a batch, so rows that reach their own are decoded again by cap."""
        control, prefix = framing.decoder.control, framing.target.prefix
        tokens = [[self._source[index] for index in source] for source in sources]
        ends = [control.end, *control.other_ends]
        search = _search(beams) | {
            "end_token": [self._target[index] for index in ends],
            "no_repeat_ngram_size": framing.constraint.unrepeated,
            "suppress_sequences": [[self._target[index]] for index in framing.forbidden],
        }
        opening = [self._target[index] for index in prefix]
        used = [framing.target_start(len(source)) for source in tokens]
        caps = [min(cap, control.positions - count + 1) for cap, count in zip(caps, used, strict=True)]
        if framing.source_as == "text":
            written: list[_Scored] = [[] for _ in tokens]
            for rows in _alike(range(len(tokens)), used):
                found = self._continue([tokens[row] + opening for row in rows], caps[rows[0]], search)
                for row, scored in zip(rows, found, strict=True):
                    written[row] = scored
        else:
            written = self._translate(tokens, opening, max(caps), search)
            # A greedy output under a lower cap is a beginning of this one; a beam's need not be.
            longest = [max(len(ids) for ids, _ in scored) for scored in written]
            over = [row for row, length in enumerate(longest) if beams > 1 and length > caps[row]]
            for rows in _alike(over, caps):
                found = self._translate([tokens[row] for row in rows], opening, caps[rows[0]], search)
                for row, scored in zip(rows, found, strict=True):
                    written[row] = scored
        return [
            best_of([finished(ids[:cap], ends, score) for ids, score in scored])
            for scored, cap in zip(written, caps, strict=True)
        ]

    def _translate(
        self, sources: list[list[str]], opening: list[str], cap: int, search: dict[str, Any]
    ) -> list[_Scored]:
        # A result repeats the opening but for its first token, and the cap counts that too.
        repeated = len(opening) - 1
        given = opening[1:] if self._starts_itself else opening
        results = self._model.translate_batch(
            sources,
            [given] * len(sources) if given else None,
            max_input_length=0,
            min_decoding_length=0,
            max_decoding_length=cap + repeated,
            **search,
        )
        # The given tokens count towards a score's length, though they add nothing to its sum.
        return [
            [
                (
                    [self._target_ids[token] for token in tokens[repeated:]],
                    score * len(tokens) / max(len(tokens) - repeated, 1),
                )
                for tokens, score in zip(result.hypotheses, result.scores, strict=True)
            ]
            for result in results
        ]

    def _continue(self, prompts: list[list[str]], cap: int, search: dict[str, Any]) -> list[_Scored]:
        results = self._model.generate_batch(
            prompts, max_length=cap, include_prompt_in_result=False, **search
        )
        return [list(zip(result.sequences_ids, result.scores, strict=True)) for result in results]


class EngineByRoute:
    """The engine that opens each route's own CTranslate2 model when the route is first used."""

    def __init__(self, open_route: Callable[[Route], CTranslate2Engine]) -> None:
        self._engine = cache(open_route)

    def batch_rows(self, framing: Framing, beams: int) -> int:
        return self._engine(framing.route).batch_rows(framing, beams)

    def generate(
        self, framing: Framing, sources: Sequence[np.ndarray], caps: Sequence[int], beams: int
    ) -> list[Output]:
        return self._engine(framing.route).generate(framing, sources, caps, beams)


def _search(beams: int) -> dict[str, Any]:
    return {"beam_size": beams, "num_hypotheses": beams, "return_scores": True, "return_end_token": True}


def _threads() -> int:
    """Returns torch's default count, which is one for each core. CTranslate2's own is at most 4."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return int(asked)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else sys.maxsize
    return min(psutil.cpu_count(logical=False) or 4, allowed)


def _compute_type(folder: Path, gpu: int) -> str:
    """Returns the type that the torch engine would take on this GPU. "default" is the stored one."""
    import ctranslate2

    if not (facts := read_json(folder / "config.json").get(NUMBER_TYPES)):
        return "default"
    supported = ctranslate2.get_supported_compute_types("cuda", gpu)
    asked = _FLOATS.get(os.environ.get("COUPLE_TRANSLATION_PRECISION", "").lower())
    halves = ["bfloat16"] if facts["overflows_in_fp16"] else ["bfloat16", "float16"]
    floats = asked or next((each for each in halves if each in supported), "float32")
    wanted = [f"int8_{floats}", floats] if facts["int8"] else [floats]
    return next((each for each in wanted if each in supported), "default")


def _gpu(device: str, count_gpus: Callable[[], int]) -> int | None:
    """Returns the index of the GPU to run on, or None for the CPU."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device):
        raise InputError(f'This machine has no device "{device}". Give --device cpu or --device cuda.')
    if device == "cpu" or (device == "auto" and not count_gpus()):
        return None
    index = int(device.partition(":")[2] or 0)
    absent = device == "mps" or index >= count_gpus()
    if obstacle := "its build finds no such CUDA device." if absent else _lack_of_cublas():
        warn(f"CTranslate2 cannot use the GPU, so it runs on the CPU: {obstacle}")
    return None if obstacle else index


def _lack_of_cublas() -> str | None:
    # CTranslate2 loads cuBLAS at its first product, and would fail only then.
    try:
        CDLL("cublas64_12.dll" if sys.platform == "win32" else "libcublas.so.12")
    except OSError:
        return (
            "it needs cuBLAS 12, which a torch for another release of CUDA does not bring. "
            "Install nvidia-cublas-cu12, and put its lib folder on the library path."
        )
    return None


def _vocabulary(folder: Path, side: str) -> list[str]:
    paths = [folder / f"{name}vocabulary.json" for name in (f"{side}_", "shared_", "")]
    return read_json(next(filter(Path.exists, paths), paths[0]))


def _alike(rows: Iterable[int], keys: Sequence[int]) -> Iterable[list[int]]:
    groups: dict[int, list[int]] = {}
    for row in rows:
        groups.setdefault(keys[row], []).append(row)
    return groups.values()
