"""Counts the operations of a default `add-language` step at NLLB's depth, beside Seq2SeqTrainer with peft.

On a GPU each is at least one kernel launch. The count depends on a model's depth alone, so the stand-in is
narrow, and a step's time is then that of the host. A CPU is made to take a GPU's code path.
"""

import argparse
import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import peft
import torch
import transformers
from torch.profiler import ProfilerActivity, profile

import couple
from benchmarks.figures import Figure, show
from benchmarks.real_size.standin import SAMPLES, standin
from benchmarks.speed.peer_seq2seq import collate
from couple.devices.precision import Precision
from couple.kernels.layout import Layout
from couple.train.loop import Trainer

_TOKENS, _RANK = 512, 32
# The first step makes the optimizer's state, and the second is timed.
_STEPS = 3
_ALLOCATIONS = ("empty", "new_empty", "_unsafe_view", "resize_")
_KINDS = {"mm": "matmuls", "addmm": "matmuls", "bmm": "matmuls", "baddbmm": "matmuls", "_to_copy": "casts"}


@dataclass
class Meter:
    """Times the last step but one, and profiles the last."""

    tokens: int = 0
    seconds: float = 0.0
    counts: Counter[str] | None = None

    @contextmanager
    def step(self, number: int, tokens: int) -> Iterator[None]:
        if number < _STEPS:
            started = time.perf_counter()
            yield
            self.seconds = time.perf_counter() - started
            return
        with profile(activities=[ProfilerActivity.CPU]) as profiler:
            yield
        roots = (event for event in profiler.events() if event.cpu_parent is None)
        self.tokens, self.counts = tokens, Counter(launches(roots))

    @property
    def per_token(self) -> float:
        assert self.counts
        return self.counts.total() / self.tokens


def launches(events: Iterable[Any]) -> Iterator[str]:
    """The operators that have a kernel. Views and allocations have none, and composite ones call others."""
    for event in events:
        space, _, name = event.name.partition("::")
        if space == "aten" and name.startswith(_ALLOCATIONS):
            continue
        if space == "aten" and _has_kernel(name):
            yield name
        else:
            yield from launches(event.cpu_children)


def _has_kernel(name: str) -> bool:
    overloads = getattr(torch.ops.aten, name)
    first = getattr(overloads, overloads.overloads()[0])
    composite = first.has_kernel_for_dispatch_key(torch.DispatchKey.CompositeImplicitAutograd)
    return not (composite or first.is_view or torch.Tag.inplace_view in first.tags)


@contextmanager
def _as_on_a_gpu() -> Iterator[None]:
    """There padding stays, and dropout is one kernel, or part of attention's."""
    functional = torch.nn.functional
    fused, made = functional.scaled_dot_product_attention, Layout.__init__

    def keeping_padding(layout: Layout, *arguments: Any, **options: Any) -> None:
        made(layout, *arguments, **options)
        layout.skips_padding = False

    def dropout(values: Any, p: float, training: bool = True, inplace: bool = False) -> Any:
        return torch.native_dropout(values, p, True)[0] if p and training else values

    def attention(q: Any, k: Any, v: Any, attn_mask: Any = None, dropout_p: float = 0, **options: Any) -> Any:
        return fused(q, k, v, attn_mask, **options)

    with (
        patch.object(Layout, "__init__", keeping_padding),
        patch.multiple(functional, dropout=dropout, scaled_dot_product_attention=attention),
        patch("couple.kernels.m2m100.dropout", dropout),
        patch("torch.nn.utils.clip_grad._has_foreach_support", return_value=True),
    ):
        yield


def _couple(model: Path, work: Path, device: str, precision: str, stock: bool = False) -> Meter:
    """Synthetic Livonian joins the model, to and from French."""
    meter, step, run = Meter(), Trainer._step, work / "operations"

    def measured(trainer: Trainer, batch: Any, started: float) -> Any:
        with meter.step(batch.step, batch.tokens):
            return step(trainer, batch, started)

    shutil.rmtree(run, ignore_errors=True)
    with patch.object(Trainer, "_step", measured), patch.dict(os.environ, COUPLE_STOCK_LAYERS=str(+stock)):
        for sample, language in [("fr", "fr"), ("cs", "liv")]:
            lines = (SAMPLES / f"train.{sample}").read_bytes().splitlines(keepends=True)
            (work / f"operations.{language}").write_bytes(b"".join(lines[:500]))
        couple.add_language(
            model,
            "liv",
            [work / "operations.fr", work / "operations.liv"],
            run,
            like="et",
            settings={"training.precision": precision, "training.tokens_per_step": _TOKENS},
            stop_after=_STEPS,
            device=device,
            cache=work / "cache",
        )
    return meter


def _seq2seq(model: Path, work: Path, device: str, precision: str) -> Meter:
    """LoRA on every linear map. Both directions share those adapters, so a step is one pass."""
    meter, inside = Meter(), ExitStack()
    pairs = [
        [[*range(4 + row, 16 + row + row % 4)], [*range(5 + row, 20 + row)]] for row in range(_TOKENS // 16)
    ]

    class Steps(transformers.TrainerCallback):
        def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
            inside.enter_context(meter.step(state.global_step + 1, _TOKENS))

        def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
            torch.zeros((), device=device).item()
            inside.close()

    net = transformers.M2M100ForConditionalGeneration.from_pretrained(model, use_cache=False)
    arguments = transformers.Seq2SeqTrainingArguments(
        output_dir=str(work / "operations-seq2seq"),
        per_device_train_batch_size=len(pairs),
        max_steps=_STEPS,
        label_smoothing_factor=0.1,
        optim="adamw_torch_fused",
        use_cpu=device == "cpu",
        bf16=precision == "bf16",
        fp16=precision == "fp16",
        dataloader_pin_memory=False,
        remove_unused_columns=False,
        logging_nan_inf_filter=False,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    adapted = peft.get_peft_model(
        net, peft.LoraConfig(r=_RANK, lora_alpha=_RANK, target_modules="all-linear")
    )
    transformers.Seq2SeqTrainer(
        adapted, arguments, data_collator=collate, train_dataset=pairs, callbacks=[Steps()]
    ).train()
    return meter


def figures(device: str, work: Path) -> Iterator[Figure]:
    on_gpu = device == "cuda"
    precision = Precision.for_training("auto", torch.device(device), False).products if on_gpu else "bf16"
    trainers: dict[str, Callable[[Path, Path, str, str], Meter]] = {
        "couple": _couple,
        "couple with the stock layers": lambda *given: _couple(*given, stock=True),
        "Seq2SeqTrainer with peft": _seq2seq,
    }
    meters = {}
    for name, train in trainers.items():
        with ExitStack() if on_gpu else _as_on_a_gpu():
            meter = meters[name] = train(standin("deep", work), work, device, precision)
        assert meter.counts
        kinds = Counter(_KINDS.get(each.removesuffix("_")) for each in meter.counts.elements())
        step = f"{kinds.total():,} a step: {kinds['matmuls']:,} matmuls, {kinds['casts']:,} casts"
        yield Figure(f"{name}: operations a token", f"{meter.per_token:.1f} ({step})")
        if on_gpu:
            yield Figure(f"{name}: the host's time for a step", f"{meter.seconds * 1000:.0f} ms")
    own = meters.pop("couple")
    for name, meter in meters.items():
        yield Figure(f"operations a token, over {name}", f"{own.per_token / meter.per_token:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.operations", description=__doc__)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cpu")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    show("A training step at NLLB's depth", list(figures(options.device, options.work.absolute())))


if __name__ == "__main__":
    main()
