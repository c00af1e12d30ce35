"""Times Eole. Runs in the peer's own environment, with a settings file."""

import json
import sys
import time
from pathlib import Path
from typing import Any

from eole.bin.run.train import train
from eole.config.run import TrainConfig
from eole.trainer import Trainer

# Eole's batch size counts padding and the longer side; this many of its tokens hold one real target token.
SLOTS_PER_TOKEN = 1.22
SPECIALS = 4


def write_text(settings: dict[str, Any], folder: Path) -> None:
    """The ids as words, so that Eole gets the same tokens and has none to cut."""
    pairs = json.loads(Path(settings["pairs"]).read_text())
    for side, name in enumerate(("source", "target")):
        (folder / name).write_text("".join(" ".join(map(str, pair[side])) + "\n" for pair in pairs))
    pieces = range(SPECIALS, settings["model"]["vocab_size"])
    (folder / "vocabulary").write_text("".join(f"{piece}\t1\n" for piece in pieces))


def configuration(settings: dict[str, Any], folder: Path) -> TrainConfig:
    cuda = settings["device"] == "cuda"
    return TrainConfig(
        seed=1,
        data={"corpus": {"path_src": str(folder / "source"), "path_tgt": str(folder / "target")}},
        src_vocab=str(folder / "vocabulary"),
        share_vocab=True,
        model={
            "architecture": "transformer",
            "layers": settings["layers"],
            "hidden_size": settings["width"],
            "heads": settings["heads"],
            "transformer_ff": settings["ffn"],
            "share_embeddings": True,
            "share_decoder_embeddings": True,
            "embeddings": {
                "word_vec_size": settings["width"],
                "position_encoding_type": "SinusoidalInterleaved",
            },
        },
        training={
            "model_path": str(folder / "checkpoints"),
            "train_steps": settings["warmup_steps"] + settings["timed_steps"],
            "batch_type": "tokens",
            "batch_size": round(settings["tokens_per_step"] * SLOTS_PER_TOKEN),
            "bucket_size": 29000,
            "normalization": "tokens",
            "num_workers": 0,
            "optim": "adam",
            "use_amp": cuda,
            "learning_rate": 1e-4,
            "max_grad_norm": 1,
            "label_smoothing": 0.1,
            "dropout": [0.1],
            "attention_dropout": [0.0],
            "param_init_method": "xavier_uniform",
            "log_attention_entropy": False,
            "self_attn_backend": "pytorch",
            "compute_dtype": "bf16" if cuda else "fp32",
            "gpu_ranks": [0] if cuda else [],
        },
    )


def main(settings: dict[str, Any]) -> None:
    if settings["device"] not in ("cpu", "cuda"):
        sys.exit("This script runs Eole on cpu and cuda only.")
    folder, train_step = Path(settings["output"]), Trainer._train_step
    tokens: list[int] = []
    times: list[float] = []

    def timed_step(trainer: Any, batches: list[dict[str, Any]], *args: Any, **kwargs: Any) -> None:
        if not times:
            # Eole's one dropout rate also acts inside the FFN, where the others have none.
            for name, module in trainer.model.named_modules():
                if name.endswith("mlp.dropout_1"):
                    module.p = 0.0
        train_step(trainer, batches, *args, **kwargs)
        tokens.append(
            sum(int(batch["tgt"][:, 1:].ne(trainer.train_loss.padding_idx).sum()) for batch in batches)
        )
        times.append(time.perf_counter())

    Trainer._train_step = timed_step
    write_text(settings, folder)
    train(configuration(settings, folder))
    warmup = settings["warmup_steps"]
    line = {
        "event": "step",
        "step": len(times),
        "tokens": sum(tokens[warmup:]),
        "seconds": times[-1] - times[warmup - 1],
    }
    (folder / "metrics.jsonl").write_text(json.dumps(line) + "\n")


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
