"""Stores tiny runs and a pack as one release writes them: PYTHONPATH=RELEASE python tests/stored/make.py NAME

Run it once, when the format's version is raised, and add NAME to test_stored.py. An archive is never made
again, since it stands for users' old runs. All the text is synthetic.
"""

import importlib.util
import io
import json
import os
import shutil
import sys
import tarfile
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import sentencepiece
import torch
import transformers as hf

from couple.cli.main import main as couple_main

TEXTS = {
    "en": ["The dog sees a horse.", "My brother hears the river.", "A woman wants bread.", "We read books."],
    "fr": ["Le chien voit un cheval.", "Mon frere entend l'eau.", "Une femme veut du pain.", "Nous lisons."],
    "liv": ["Pi nǟb ibīzt.", "Min veļ kūlõb joug.", "Nai tōb leibõ.", "Mēg lugūm rōntidi."],
}
TAGS = {"en": "eng_Latn", "fr": "fra_Latn"}
FILES = {
    **{f"pairs.{code}": TEXTS[code] for code in ("en", "liv")},
    "stories.liv": TEXTS["liv"][::-1],
    # Releases differ in how they read typeset punctuation and in where they end a sentence.
    "news.fr": ["«Mon frere entend l’eau.»", "M. Roy voit un cheval.", TEXTS["fr"][2]],
}
COMMON = {"data.clean.overlap": False, "data.clean.max_ratio": False, "data.clean.max_lost": False}
COMMON |= {"training.precision": "fp32", "training.keep_checkpoints": 1, "training.lr": 0.02}
COMMON |= {"models.livonian.dropout": 0, "models.livonian.lora_rank": 4}
SPEC = {
    "models": {
        "anchor": {"from": "./base", "train": "none"},
        "livonian": {"derive": {"from": "anchor"}, "reads": ["liv"], "writes": ["liv", "fr"]},
    },
    "data": {
        "train": [
            {"files": {"en": "pairs.en", "liv": "pairs.liv"}, "directions": ["en:liv"]},
            {"path": "news.fr", "translate": {"direction": "fr:en", "with": "anchor"}},
        ],
        "directions": ["en:fr"],
        "routes": ["anchor:livonian"],
    },
    "training": {"epochs": 30, "save_steps": 1000},
}


def couple(*arguments):
    with redirect_stdout(io.StringIO()):
        try:
            couple_main(list(arguments))
        except SystemExit as ending:
            assert not ending.code, arguments


def settings(values):
    return [f"--set={key}={json.dumps(value)}" for key, value in (COMMON | values).items()]


def write_base(folder):
    """A tiny NLLB that has learned the English and French sentences by heart."""
    with tempfile.TemporaryDirectory() as scratch:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*TEXTS["en"], *TEXTS["fr"], 'R y " abcdefghijklmnopqrstuvwxyz']),
            model_prefix=f"{scratch}/sentencepiece.bpe",
            model_type="bpe",
            vocab_size=110,
            character_coverage=1.0,
            minloglevel=2,
        )
        tokenizer = hf.NllbTokenizer.from_pretrained(scratch, extra_special_tokens=list(TAGS.values()))
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 32, "layerdrop": 0.0}
    shape = {f"{half}_{key}": size for half in ("encoder", "decoder") for key, size in sizes.items()}
    torch.manual_seed(1)
    config = hf.M2M100Config(
        vocab_size=len(tokenizer), d_model=16, dropout=0.0, attention_dropout=0.0, **shape
    )
    net, rows = hf.M2M100ForConditionalGeneration(config), {}
    for code, tag in TAGS.items():
        tokenizer.src_lang = tag
        rows[code] = tokenizer(
            TEXTS[code], padding="max_length", max_length=24, return_tensors="pt"
        ).input_ids
    sources, targets = torch.cat([rows["en"], rows["fr"]]), torch.cat([rows["fr"], rows["en"]])
    optimizer = torch.optim.Adam(net.parameters(), 0.01)
    for _ in range(200):
        optimizer.zero_grad()
        net(sources, sources != 1, labels=targets.masked_fill(targets == 1, -100)).loss.backward()
        optimizer.step()
    net.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def outcome(run):
    """Of each round and the run itself: the last step's figures."""
    found = {}
    for folder in [*sorted(run.glob("inputs/round-*")), run]:
        events = map(json.loads, (folder / "metrics.jsonl").read_bytes().splitlines())
        last = [event for event in events if event["event"] == "step"][-1]
        found[folder.relative_to(run).as_posix()] = {key: last[key] for key in ("step", "lr", "loss")}
    return found


def write_runs():
    """Returns, by run, its command and what that release made of it in the end."""
    pairs = ["pairs.en", "pairs.liv"]
    adding = ["add-language", "./base", "--language", "liv", "--data", *pairs, "--valid", *pairs]
    taught = [*adding, "--teach", "fr", "--set=training.save_steps=1000", "--set=training.valid_steps=1000"]
    runs = {
        "back-translated": (["train", "--coupling", "spec.json", *settings({})], 24),
        "added": ([*taught, *settings({"training.steps": 120})], None),
        "adding": ([*taught, *settings({})], 15),
    }
    if importlib.util.find_spec("couple.adding.rounds"):
        rounds = [*adding, "--monolingual", "stories.liv", *settings({})]
        runs |= {"in-round-1": (rounds, 8), "in-round-2": (rounds, 14), "after-rounds": (rounds, None)}
    found, outcomes = {}, {}
    for name, (command, stop) in runs.items():
        couple(*command, "--output", name, *(["--stop-after", str(stop)] if stop else []))
        if tuple(command) not in outcomes:
            whole = Path("whole", name) if stop else Path(name)
            if stop:
                couple(*command, "--output", str(whole))
            outcomes[tuple(command)] = outcome(whole)
        found[name] = {"command": command, "outcome": outcomes[tuple(command)]}
    couple("export", "added", "--output", "pack", "--format", "pack")
    return found


def prune():
    """Deletes what no resume needs, and users may delete too."""
    unwanted = ["whole", "after-rounds/inputs/round-*", "**/report.html", "**/evaluations", "**/*.lock"]
    paths = [path for pattern in unwanted for path in Path().glob(pattern)]
    # Of the store, only the translations are worth keeping.
    paths += [entry for entry in Path("cache").iterdir() if not (entry / "lines.json").exists()]
    for checkpoints in Path().rglob("checkpoints"):
        paths += sorted(checkpoints.glob("step-*/optimizer.safetensors"))[:-1]
    for path in paths:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def write_archive(archive):
    nobody = {"uid": 0, "gid": 0, "uname": "", "gname": "", "mtime": 0, "deep": False}
    with tarfile.open(archive, "x:xz") as tar:
        tar.add(".", filter=lambda member: member.replace(**nobody))


def main(name):
    archive = Path(__file__).absolute().with_name(f"{name}.tar.xz")
    with tempfile.TemporaryDirectory(prefix="project-") as work:
        os.chdir(work)
        os.environ["COUPLE_CACHE"] = f"{work}/cache"
        write_base("base")
        for file, lines in FILES.items():
            Path(file).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        Path("spec.json").write_text(json.dumps(SPEC))
        Path("expected.json").write_text(json.dumps(write_runs(), indent=1))
        prune()
        write_archive(archive)


if __name__ == "__main__":
    main(sys.argv[1])
