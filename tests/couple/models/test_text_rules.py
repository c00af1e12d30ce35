"""Folded punctuation from the command line to the stored run, and runs that were stored without it."""

import json
from dataclasses import replace

import pytest
import torch

from couple.distributed.group import ProcessGroup
from couple.models.config import Manifest
from couple.models.restore import SystemState, joined
from couple.models.routing import Router
from couple.prepare.prepared import prepare
from couple.runs.artifact import Artifact
from couple.spec.loading import load_spec
from tests import tiny
from tests.commands import couple
from tests.shipping import exported, run_snippet
from tests.systems import TEXTS, new, opened

TYPESET, PLAIN = "«L’homme» voit 30–35 oiseaux.", '"L\'homme" voit 30-35 oiseaux.'


@pytest.fixture(scope="module")
def added(tmp_path_factory):
    folder = tmp_path_factory.mktemp("french")
    texts = {"fr": [f"« {line} » l’a–{row}" for row, line in enumerate(TEXTS["fr"])], "liv": TEXTS["liv"]}
    for language, lines in texts.items():
        (folder / f"train.{language}").write_text("\n".join(lines), encoding="utf-8")
        (folder / f"valid.{language}").write_text(TEXTS[language][0][:-1], encoding="utf-8")
    data = [folder / f"{split}.{code}" for split in ("train", "valid") for code in texts]
    arguments = [
        "--data",
        *data[:2],
        "--valid",
        *data[2:],
        "--output",
        folder / "run",
        "--set",
        "training.steps=2",
    ]
    return folder / "run", couple("add-language", tiny.folder("nllb"), "--language", "liv", *arguments).err


def test_french_trains_on_nllb_and_the_folding_is_said_once(added):
    _, said = added
    assert said.count("""lacks some punctuation, so it reads and writes ’ as ', « » as ", – as -""") == 1
    assert "cannot write" not in said


def test_typeset_text_translates_as_plain_text_does(added, tmp_path):
    arguments = ["--from", "fr", "--to", "de", "--beams", "1", "--no-protect"]
    typeset, plain = couple("translate", added[0], *arguments, stdin=f"{TYPESET}\n{PLAIN}\n").out.splitlines()
    assert typeset == plain

    folder = exported(added[0], tmp_path / "export", "ctranslate2", "--route", "anchor:livonian")
    assert run_snippet(folder, TYPESET) == run_snippet(folder, PLAIN)


def test_a_run_stored_without_text_rules_keeps_its_ids(added):
    system = opened(added[0])
    stored = json.loads(system.router.manifest.model_dump_json())
    del stored["models"]["anchor"]["signals"]["text_rules"]
    tokenizers = {name: model.tokenizer for name, model in system.models.items()}
    earlier = Router(Manifest.model_validate(stored), tokenizers).tokenizers["anchor"]
    assert earlier.source.encode([TYPESET]) == [
        tokenizers["anchor"](TYPESET, add_special_tokens=False).input_ids
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_a_pack_without_text_rules_combines_with_one_that_has_them(added, order):
    now = Artifact.named(added[0]).state()
    stored = json.loads(now.manifest.model_dump_json())
    del stored["models"]["anchor"]["signals"]["text_rules"]
    earlier = replace(now, manifest=Manifest.model_validate(stored))
    assert joined([earlier, now][::order]).manifest.models == now.manifest.models


@pytest.mark.parametrize("teacher", ["nllb", "qwen3"])
def test_a_resume_makes_its_machine_text_under_the_rules_that_it_started_with(tmp_path, monkeypatch, teacher):
    (tmp_path / "text.fr").write_text(f"{TYPESET}\nL’oiseau\n", encoding="utf-8")
    made = {"direction": "fr:de", "with": str(tiny.folder(teacher)), "beams": 1}
    corpus = {"files": {"fr": str(tmp_path / "text.fr")}, "translate": made, "directions": ["de:fr"]}
    data = {"train": [corpus], "clean": {"max_ratio": False}}
    spec = load_spec({"models": {"anchor": new("de", "fr")}, "data": data})

    def machine_text(cache, saved=None):
        ready = prepare(spec, tmp_path / cache, ProcessGroup(torch.device("cpu")), saved)
        state = SystemState(tmp_path, ready.system.router.manifest, ready.system.stored_tensors())
        return [ready.train[0].table.columns["de"][row] for row in (0, 1)], state

    with monkeypatch.context() as first_release:
        first_release.setattr("couple.families.family.TEXT_RULES", 1)
        first_release.setattr("couple.models.build.pretrained.with_chat", lambda *_: None)
        earlier, stored = machine_text("first")
    stored.manifest.teacher_rules = 1
    now, state = machine_text("now")
    assert now != earlier
    assert machine_text("now", stored)[0] == earlier
    assert machine_text("elsewhere", state)[0] == now
