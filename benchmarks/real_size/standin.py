"""Stand-ins for NLLB-200: its classes, tags and shapes, with random weights. They translate nothing."""

import io
import json
import struct
import tempfile
from pathlib import Path
from typing import NamedTuple

import sentencepiece
import torch
import transformers
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

SAMPLES = Path(__file__).parents[2] / "data_samples"


class Shape(NamedTuple):
    """The sizes of an NLLB."""

    width: int
    layers: int
    ffn: int
    rows: int = 256_206
    heads: int = 16


SHAPES = {
    "small": Shape(64, 2, 256),
    "deep": Shape(32, 12, 64, rows=2048, heads=4),
    "600M": Shape(1024, 12, 4096),
    "3.3B": Shape(2048, 24, 8192),
}


def standin(name: str, work: Path, *, hollow: bool = False) -> Path:
    """Its folder, made on first use. A `hollow` one has weights of zero, in a file that takes no room."""
    folder, shape = work / f"nllb-{name}{'-hollow' * hollow}", SHAPES[name]
    if (folder / "config.json").exists():
        return folder
    _tokenizer().save_pretrained(folder)
    sizes = {"layers": shape.layers, "attention_heads": shape.heads, "ffn_dim": shape.ffn, "layerdrop": 0.0}
    config = transformers.M2M100Config(
        vocab_size=shape.rows,
        d_model=shape.width,
        **{f"{stack}_{key}": value for stack in ("encoder", "decoder") for key, value in sizes.items()},
    )
    with torch.device("meta"):
        weights = dict(transformers.M2M100ForConditionalGeneration(config).named_parameters())
    (_write_hollow if hollow else _write_random)(weights, folder)
    config.save_pretrained(folder)
    return folder


def _tokenizer() -> transformers.NllbTokenizer:
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        input=[str(SAMPLES / f"train.{language}") for language in ("en", "de", "fr")],
        model_writer=pieces,
        model_type="bpe",
        vocab_size=1000,
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
    )
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "sentencepiece.bpe.model").write_bytes(pieces.getvalue())
        return transformers.NllbTokenizer.from_pretrained(
            scratch, extra_special_tokens=[*FAIRSEQ_LANGUAGE_CODES]
        )


def _write_random(weights: dict[str, torch.nn.Parameter], folder: Path) -> None:
    """Pickled, as the published model is."""
    generator = torch.Generator().manual_seed(0)
    tensors = {
        name: torch.full(weight.shape, float(name.endswith("weight")))
        if weight.ndim == 1
        else torch.empty(weight.shape).uniform_(-0.035, 0.035, generator=generator)
        for name, weight in weights.items()
    }
    torch.save(tensors, folder / "pytorch_model.bin")


def _write_hollow(weights: dict[str, torch.nn.Parameter], folder: Path) -> None:
    header, end = {}, 0
    for name, weight in weights.items():
        header[name] = {"dtype": "F32", "shape": weight.shape, "data_offsets": [end, end + weight.nbytes]}
        end += weight.nbytes
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with (folder / "model.safetensors").open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        file.truncate(file.tell() + end)
