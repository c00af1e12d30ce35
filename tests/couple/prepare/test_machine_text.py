import shutil

import pytest
import torch

import couple as api
from couple.distributed.group import ProcessGroup
from couple.prepare import machine_text
from couple.prepare.prepared import prepare
from couple.progress import reporting_to
from couple.spec.loading import load_spec
from couple.translate.batches import BatchDecoder
from couple.translate.jobs import Hypothesis
from langbins.errors import InputError
from tests import tiny
from tests.commands import SAMPLES, TINY, couple, events, sample, train
from tests.couple.train.small import logged

pytestmark = pytest.mark.slow

ROWS = 24


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    """A run that translates en:de, badly."""
    run = tmp_path_factory.mktemp("teacher") / "run"
    data = {"train": [sample("train", "en", "de", limit=300)], "directions": ["en:de"]}
    training = {"steps": 80, "lr": 0.01, "tokens_per_step": 256, "save_steps": 80}
    model = {"new": TINY | {"width": 48}, "dropout": 0}
    train(run, {"models": {"anchor": model}, "data": data, "training": training})
    return run


def spec_with(teacher, *languages, directions="*:*", **options):
    made = {"direction": "en:de", "with": str(teacher)}
    corpus = sample("train", *languages, **{"limit": ROWS, "translate": made, **options})
    data = {"train": [corpus], "directions": directions, "clean": {"duplicates": False, "max_ratio": False}}
    return {"models": {"anchor": {"new": TINY}}, "data": data}


@pytest.fixture
def translated(monkeypatch):
    """The chunks that a teacher is given, of 10 rows each."""
    chunks, translate = [], machine_text._Teacher.translate
    monkeypatch.setattr(machine_text, "CHUNK_ROWS", 10)
    monkeypatch.setattr(
        machine_text._Teacher, "translate", lambda *given: chunks.append(given[1]) or translate(*given)
    )
    return chunks


def test_a_direction_without_data_trains_on_the_anchors_own_output(tmp_path, teacher):
    spec = spec_with("anchor", "cs", "en", directions="cs:de")
    spec["models"] = {
        "anchor": {"from": {"run": str(teacher), "model": "anchor"}},
        "czech": {"new": TINY, "languages": ["cs"]},
    }
    train(tmp_path / "run", spec | {"training": {"steps": 2, "log_steps": 1}})

    assert [list(step["routes"]) for step in events(tmp_path / "run")] == [["czech:anchor"]] * 2
    assert len(api.load(tmp_path / "run").translate(["Pes spí."], "cs", "de")) == 1


def test_a_run_keeps_its_machine_text_and_needs_no_teacher_to_go_on(tmp_path, teacher):
    own, run = shutil.copytree(teacher, tmp_path / "teacher"), tmp_path / "run"
    spec = spec_with(own, "en", directions="de:en") | {"training": {"steps": 3, "log_steps": 1}}
    train(tmp_path / "whole", spec)
    train(run, spec, "--stop-after", 1)
    shutil.rmtree(own)
    couple(
        "train", "--continue-training", run, "--output", tmp_path / "branch", "--cache", tmp_path / "empty"
    )
    assert logged(tmp_path / "branch") == logged(tmp_path / "whole")

    path = run / "machine-text/train-0.jsonl"
    path.write_text(path.read_text(encoding="utf-8").replace('\n"', '\n"Ja ', 1), encoding="utf-8")
    assert "its data has changed" in train(run, spec, status=2).err


def test_the_teacher_translates_in_the_precision_of_translation(prepared, teacher, monkeypatch):
    used, generate = set(), machine_text.TorchEngine.generate
    monkeypatch.setattr(
        machine_text.TorchEngine,
        "generate",
        lambda engine, *given: used.add(engine.system.precision.products) or generate(engine, *given),
    )
    for name in ("fp32", "bf16"):
        monkeypatch.setenv("COUPLE_TRANSLATION_PRECISION", name)
        prepared(spec_with(teacher, "en", limit=2))
    assert used == {"fp32", "bf16"}


def test_the_made_side_is_the_teachers_translation(prepared, teacher, translated):
    columns = prepared(spec_with(teacher, "cs", "en")).train[0].table.columns

    english = (SAMPLES / "train.en").read_text(encoding="utf-8").splitlines()[:ROWS]
    expected = api.load(teacher).translate(english, "en", "de", beams=1)
    assert list(columns["de"]) == expected
    assert len(set(expected)) > 1
    assert [language for language, column in columns.items() if column.machine_made] == ["de"]


def test_a_teachers_loop_is_mended_before_it_is_trained_on(prepared, teacher, monkeypatch):
    def scripted(self, texts, beams, progress):
        return [[Hypothesis("Ja." if hasattr(text, "constraint") else "ja " * 6)] for _, text in texts]

    monkeypatch.setattr(BatchDecoder, "decode", scripted)
    assert list(prepared(spec_with(teacher, "en", limit=3)).train[0].table.columns["de"]) == ["Ja."] * 3


def test_an_export_teaches_as_its_run_does(prepared, teacher, tmp_path):
    couple("export", teacher, "--output", tmp_path / "export", "--format", "transformers")
    found = [
        prepared(spec_with(each, "en", limit=4)).train[0].table for each in (teacher, tmp_path / "export")
    ]
    assert list(found[0].columns["de"]) == list(found[1].columns["de"])


def test_only_a_machine_made_source_is_tagged(prepared, teacher):
    found = prepared(spec_with(teacher, "cs", "en"))

    (mark,) = found.system.router.tokenizers["anchor"].control.machine_mark
    tagged = {str(bin_.direction): mark in bin_.slices[0].source_frame.prefix for bin_ in found.bins}
    assert tagged == {"cs:en": False, "en:cs": False, "cs:de": False, "de:cs": True, "de:en": True}


def test_back_translation_joins_real_pairs_in_one_bin(prepared, teacher):
    spec = spec_with(teacher, "en", directions="de:en")
    spec["data"]["train"].append(sample("valid", "en", "de"))
    (bin_,) = prepared(spec).bins

    made, real = bin_.slices
    assert (len(made), len(real)) == (ROWS, 60)
    assert made.source_frame.prefix[:-1] == real.source_frame.prefix


def test_the_teachers_own_direction_is_trained_only_on_request(prepared, teacher):
    with pytest.raises(InputError, match=r"""name it in the corpus's "directions"""):
        prepared(spec_with(teacher, "en", directions="en:de"))
    spec = spec_with(teacher, "en")
    spec["data"]["train"][0]["directions"] = ["en:de"]
    assert [str(bin_.direction) for bin_ in prepared(spec).bins] == ["en:de"]


def test_an_interrupted_translation_goes_on_where_it_stopped(prepared, teacher, translated, monkeypatch):
    def stop_in_the_second_chunk(*given, translate=machine_text._Teacher.translate):
        if translated:
            raise KeyboardInterrupt
        return translate(*given)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(machine_text._Teacher, "translate", stop_in_the_second_chunk)
        prepared(spec_with(teacher, "en"))
    prepared(spec_with(teacher, "en"))

    assert list(map(len, translated)) == [10, 10, 4]


def test_a_process_starts_with_its_own_share_of_the_chunks(teacher, translated, tmp_path):
    prepare(load_spec(spec_with(teacher, "en")), tmp_path, ProcessGroup(torch.device("cpu"), rank=2, size=3))
    assert list(map(len, translated)) == [4, 10, 10]


def test_translations_are_kept_until_the_teacher_or_the_text_changes(prepared, teacher, translated, tmp_path):
    prepared(spec_with(teacher, "en"))
    translated.clear()
    prepared(spec_with(shutil.copytree(teacher, tmp_path / "moved"), "en"))
    assert translated == []
    prepared(spec_with(teacher, "en", limit=ROWS + 2))
    assert list(map(len, translated)) == [6]
    prepared(spec_with(teacher, "en", translate={"direction": "en:de", "with": str(teacher), "beams": 2}))
    assert list(map(len, translated)) == [6, 10, 10, 4]


def test_a_pretrained_teachers_cut_outputs_are_said_at_every_start(prepared, translated):
    spec = spec_with(tiny.folder("nllb"), "en", limit=3)
    spec["data"]["clean"]["empty"] = False
    first, second = (prepared(spec).train[0].table.notes for _ in range(2))

    assert len(translated) == 1
    assert first == second
    assert "of 3 lines" in first[0].text
    assert "cut" in first[0].text


@pytest.mark.parametrize(
    ("languages", "direction", "message"),
    [
        (["cs"], "en:de", "it has no en"),
        (["en", "de"], "en:de", "it already has de"),
        (["en"], "en:fr", 'cannot translate en:fr. No model writes "fr"'),
    ],
)
def test_what_cannot_be_translated_is_refused(prepared, teacher, languages, direction, message):
    with pytest.raises(InputError, match=message):
        prepared(spec_with(teacher, *languages, translate={"direction": direction, "with": str(teacher)}))


def test_progress_counts_the_rows_that_were_translated_earlier(prepared, teacher, translated):
    prepared(spec_with(teacher, "en", limit=10))
    heard = []
    with reporting_to(heard.append):
        prepared(spec_with(teacher, "en"))
    counts = [each.done for each in heard if each.task.startswith("Translating")]
    assert counts[0] > 10 and counts == sorted(counts) and counts[-1] == ROWS
