"""Trains with Seq2SeqTrainer as a careful script would: a new model, or a T5 in full or with peft."""

import unicodedata
from pathlib import Path
from typing import Any

import torch
import transformers

from benchmarks.speed.cases import Work
from benchmarks.speed.inputs import model_config
from benchmarks.time_to_score import peer_text
from benchmarks.time_to_score.peer_text import Settings, lines

_IGNORED = -100
_BATCH_ROWS = 32


class Vocabulary:
    """Learned pieces. With an anchor they are the target's alone, and follow the anchor's own ids."""

    def __init__(self, pieces: Any, anchor: str | None) -> None:
        self._pieces = pieces
        self._stock = transformers.AutoTokenizer.from_pretrained(anchor) if anchor else None
        self.added: list[str] = []
        self._ids = list(range(len(pieces)))
        self.pad, self.end = pieces.pad_id(), pieces.eos_id()
        if self._stock:
            known, names = self._stock.get_vocab(), pieces.id_to_piece(self._ids)
            self.added = [name for name in names if name not in known]
            known |= {name: len(self._stock) + index for index, name in enumerate(self.added)}
            self._ids = [known[name] for name in names]
            self.pad, self.end = self._stock.pad_token_id, self._stock.eos_token_id

    def sources(self, texts: list[str]) -> list[list[int]]:
        return self._stock(texts).input_ids if self._stock else self.targets(texts)

    def targets(self, texts: list[str]) -> list[list[int]]:
        return [[*(self._ids[piece] for piece in row), self.end] for row in self._pieces.encode(texts)]

    def texts(self, rows: list[list[int]]) -> list[str]:
        pieces = {own: piece for piece, own in enumerate(self._ids)}
        return self._pieces.decode([[pieces[own] for own in row if own in pieces] for row in rows])

    @torch.no_grad()
    def extend(self, net: Any) -> list[int]:
        """Gives each added piece the mean row of its spelling without accents. Returns the targets' rows."""
        net.resize_token_embeddings(len(self._stock) + len(self.added), mean_resizing=False)
        table = net.get_input_embeddings().weight
        for row, name in enumerate(self.added, len(self._stock)):
            letters = unicodedata.normalize("NFKD", name.replace("▁", " ")).encode("ascii", "ignore").decode()
            spelling = self._stock.encode(letters, add_special_tokens=False)
            table[row] = table[spelling or [self._stock.unk_token_id]].mean(0)
        return sorted(self._ids)


def train(settings: Settings) -> None:
    anchor, sources, targets = settings["anchor"], lines(settings["source"]), lines(settings["target"])
    pieces = peer_text.learn_and_save_pieces(settings, targets if anchor else sources + targets)
    vocabulary = Vocabulary(pieces, anchor)
    rows = [
        {"input_ids": source, "labels": target}
        for source, target in zip(vocabulary.sources(sources), vocabulary.targets(targets), strict=True)
    ]
    transformers.set_seed(1)
    net = _adapted(settings, vocabulary) if anchor else _new(settings, len(pieces))
    start = net.config.decoder_start_token_id

    def collate(batch: list[dict[str, list[int]]]) -> dict[str, torch.Tensor]:
        inputs = _padded([row["input_ids"] for row in batch], vocabulary.pad)
        return {
            "input_ids": inputs,
            "attention_mask": inputs != vocabulary.pad,
            "decoder_input_ids": _padded([[start, *row["labels"][:-1]] for row in batch], vocabulary.pad),
            "labels": _padded([row["labels"] for row in batch], _IGNORED),
        }

    size = round(settings["tokens"] * len(rows) / sum(len(row["labels"]) for row in rows))
    arguments = transformers.Seq2SeqTrainingArguments(
        output_dir=settings["output"],
        per_device_train_batch_size=size,
        num_train_epochs=settings["epochs"],
        train_sampling_strategy="group_by_length",
        warmup_steps=settings["warmup"],
        label_smoothing_factor=settings["label_smoothing"],
        use_cpu=True,
        bf16=settings["bf16"],
        remove_unused_columns=False,
        logging_steps=50,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    optimizers = (_optimizer(settings, net), None)
    _Trainer(net, arguments, data_collator=collate, train_dataset=rows, optimizers=optimizers).train()
    (net.merge_and_unload() if "rank" in settings else net).save_pretrained(Path(settings["output"], "model"))


@torch.inference_mode()
def translate(settings: Settings) -> list[str]:
    vocabulary = Vocabulary(peer_text.saved_pieces(settings), settings["anchor"])
    net = transformers.AutoModelForSeq2SeqLM.from_pretrained(Path(settings["output"], "model"))
    sources, outputs = vocabulary.sources(lines(settings["input"])), {}
    order = sorted(range(len(sources)), key=lambda row: len(sources[row]))
    for first in range(0, len(order), _BATCH_ROWS):
        rows = order[first : first + _BATCH_ROWS]
        inputs = _padded([sources[row] for row in rows], vocabulary.pad)
        written = net.generate(
            inputs,
            attention_mask=inputs != vocabulary.pad,
            num_beams=peer_text.BEAMS,
            max_new_tokens=min(2 * inputs.shape[1] + 10, peer_text.LONGEST_OUTPUT),
            no_repeat_ngram_size=settings.get("unrepeated", 0),
            use_cache=True,
        )
        outputs |= zip(rows, vocabulary.texts(written.tolist()), strict=True)
    return [outputs[row] for row in range(len(sources))]


class _Trainer(transformers.Seq2SeqTrainer):
    """Groups rows by their longer side, as a `length` column would. The source alone leaves more padding."""

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        lengths = [max(map(len, row.values())) for row in self.train_dataset]
        return transformers.trainer_pt_utils.LengthGroupedSampler(self.args.train_batch_size, lengths=lengths)


def _new(settings: Settings, pieces: int) -> Any:
    work = Work(**{size: settings[size] for size in ("width", "heads", "ffn")})
    own = {key: settings[key] for key in ("encoder_layers", "decoder_layers", "dropout", "init_std")}
    config = model_config(work, pieces) | own
    return transformers.M2M100ForConditionalGeneration(transformers.M2M100Config(**config, use_cache=False))


def _adapted(settings: Settings, vocabulary: Vocabulary) -> Any:
    net = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        settings["anchor"], dropout_rate=settings["dropout"], use_cache=False
    )
    rows = vocabulary.extend(net)
    if "rank" not in settings:
        return net
    import peft

    config = peft.LoraConfig(
        task_type="SEQ_2_SEQ_LM",
        r=settings["rank"],
        lora_alpha=2 * settings["rank"],
        target_modules="all-linear",
        trainable_token_indices={"shared": rows},
    )
    return peft.get_peft_model(net, config)


def _optimizer(settings: Settings, net: Any) -> torch.optim.Optimizer:
    """T5's embeddings are a hundred times the size of its matrices, so their steps must be larger."""
    trained = {name: parameter for name, parameter in net.named_parameters() if parameter.requires_grad}
    if settings.get("optimizer") == "adafactor":
        return transformers.Adafactor(trained.values(), settings["lr"], relative_step=False)
    rows = [trained.pop(name) for name in list(trained) if "shared" in name]
    groups = [
        {"params": list(trained.values())},
        {"params": rows, "lr": settings.get("rows_lr", settings["lr"])},
    ]
    decay = 0 if settings["anchor"] else 0.01
    return torch.optim.AdamW(groups, settings["lr"], betas=(0.9, 0.98), weight_decay=decay, fused=True)


def _padded(rows: list[list[int]], value: int) -> torch.Tensor:
    return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), True, value)


if __name__ == "__main__":
    peer_text.run(train, translate)
