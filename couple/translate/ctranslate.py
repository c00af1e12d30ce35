"""Runs a CTranslate2 export for a translator, under the same length caps as the torch engine."""

import sys
from collections.abc import Callable, Iterable, Sequence
from ctypes import CDLL
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch

from couple.console import warn
from couple.decoding.outputs import Output, best_of, finished
from couple.devices.precision import Precision
from couple.families.control import SourceAs
from couple.models.framing import Framing
from couple.runs.checkpoint import read_json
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

    def __init__(self, folder: Path, device: torch.device, source_as: SourceAs) -> None:
        require_ctranslate2()
        import ctranslate2

        obstacle = _gpu_obstacle(device, ctranslate2.get_cuda_device_count) if device.type != "cpu" else None
        self._on_gpu = device.type != "cpu" and not obstacle
        if obstacle:
            warn(f"CTranslate2 cannot use the device {device}, so it runs on the CPU: {obstacle}")
        runner = ctranslate2.Translator if source_as == "memory" else ctranslate2.Generator
        self._model = runner(
            str(folder),
            "cuda" if self._on_gpu else "cpu",
            device_index=(device.index or 0) if self._on_gpu else 0,
            compute_type=_compute_type(folder, device) if self._on_gpu else "default",
            intra_threads=torch.get_num_threads(),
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


def _search(beams: int) -> dict[str, Any]:
    return {"beam_size": beams, "num_hypotheses": beams, "return_scores": True, "return_end_token": True}


def _compute_type(folder: Path, device: torch.device) -> str:
    """The type that the torch engine would take on this GPU. "default" is the stored one."""
    import ctranslate2

    if not (facts := read_json(folder / "config.json").get(NUMBER_TYPES)):
        return "default"
    floats = _FLOATS[Precision.for_translation(device, facts["overflows_in_fp16"]).products]
    wanted = [f"int8_{floats}", floats] if facts["int8"] else [floats]
    supported = ctranslate2.get_supported_compute_types("cuda", device.index or 0)
    return next((each for each in wanted if each in supported), "default")


def _gpu_obstacle(device: torch.device, count_gpus: Callable[[], int]) -> str | None:
    if device.type != "cuda" or not count_gpus():
        return "its build finds no CUDA device."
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
