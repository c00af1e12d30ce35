"""Length caps in CTranslate2, on random models, which hardly ever end an output."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from couple import load
from couple.decoding.constraint import Constraint
from couple.translate.ctranslate import CTranslate2Engine
from couple.translate.engine import TorchEngine
from couple.translate.translator import Translator
from langbins.directions import Direction
from tests import tiny
from tests.shipping import exported, lines, trained
from tests.systems import opened

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("family", ["bart", "gpt2"])
def test_each_row_keeps_its_own_cap_and_the_models_positions(family, tmp_path):
    anchor = {"from": str(tiny.folder(family)), "reads": ["en"], "writes": ["de"], "train": "lora"}
    run = trained(tmp_path / "run", {"anchor": anchor}, ["en:de"], lr=1e-5)
    folder = exported(run, tmp_path / "export", "ctranslate2")
    framing = load(folder).framing(Direction("en", "de"))
    engine = CTranslate2Engine(folder, torch.device("cpu"), framing.source_as)
    sources = [framing.source.around(np.arange(50, 50 + length)) for length in (9, 4, 4, 1)]
    caps = [30, 12, 12, 5]
    for beams in (1, 3):
        outputs = engine.generate(framing, sources, caps, beams)
        for output, cap in zip(outputs, caps, strict=True):
            assert len(output.ids) == cap if output.cut else len(output.ids) < cap
        assert sum(output.cut for output in outputs) >= 3
        assert outputs[-1:] == engine.generate(framing, sources[-1:], caps[-1:], beams)

    long = framing.source.around(np.arange(990) % 200 + 50)
    [output] = engine.generate(framing, [long], [5000], 1)
    given = len(long) if family == "gpt2" else len(framing.target.prefix)
    assert (len(output.ids), output.cut) == (1024 - given + 1, True)


@pytest.mark.parametrize("family", ["m2m100", "gpt2"])
def test_given_tokens_do_not_count_in_a_score(family, tmp_path):
    anchor = {"from": str(tiny.folder(family)), "reads": ["en"], "writes": ["de"], "train": "all"}
    run = trained(tmp_path / "run", {"anchor": anchor}, ["en:de"])
    folder, system = exported(run, tmp_path / "export", "ctranslate2"), opened(run)
    framing = load(folder).framing(Direction("en", "de"))
    engines = TorchEngine(system), CTranslate2Engine(folder, torch.device("cpu"), framing.source_as)
    for beams in (1, 2):
        [own], [other] = (
            each.generate(framing, [framing.source.around([60, 70])], [3], beams) for each in engines
        )
        assert (other, other.score) == (own, pytest.approx(own.score, abs=1e-3))


def test_both_engines_obey_a_constraint_as_transformers_does(tmp_path):
    anchor = {"from": str(tiny.folder("m2m100")), "reads": ["en"], "writes": ["de"], "train": "all"}
    run = trained(tmp_path / "run", {"anchor": anchor}, ["en:de"])
    folder, system = exported(run, tmp_path / "export", "ctranslate2"), opened(run)
    framing = load(folder).framing(Direction("en", "de"))
    source, start = framing.source.around([60, 70, 80]), framing.target.prefix
    [free] = TorchEngine(system).generate(framing, [source], [40], 1)
    # This vocabulary has no word that begins with a digit, so the model's favourite token stands in for one.
    vars(framing.decoder)["number_openers"] = (favourite := max(free.ids, key=free.ids.count),)
    for constraint, options in (
        (Constraint(unrepeated=3), {"no_repeat_ngram_size": 3}),
        (Constraint(no_numbers=True), {"suppress_tokens": [favourite]}),
    ):
        inputs = {"input_ids": torch.tensor(source)[None], "decoder_input_ids": torch.tensor([start])}
        [expected] = system.models["anchor"].net.generate(**inputs, num_beams=1, max_new_tokens=40, **options)
        for engine in TorchEngine(system), CTranslate2Engine(folder, torch.device("cpu"), framing.source_as):
            [output] = engine.generate(replace(framing, constraint=constraint), [source], [40], 1)
            assert free.ids != output.ids == expected[len(start) :].tolist()[: len(output.ids)]


@pytest.fixture(scope="module")
def sample_export(sample_run, tmp_path_factory):
    return exported(sample_run, tmp_path_factory.mktemp("export") / "export", "ctranslate2")


def test_both_engines_give_the_same_confidence_and_alternatives(sample_run, sample_export):
    own, other = (
        load(each).translations(lines("en"), "en", "de", alternatives=1)
        for each in (sample_run, sample_export)
    )
    assert [each.text for each in other] == [each.text for each in own]
    assert [each.confidence for each in other] == pytest.approx([each.confidence for each in own], abs=1e-3)
    assert all(len(each.alternatives) == 1 and 0.1 < each.confidence < 1 for each in other)


def test_without_cublas_12_it_runs_on_the_cpu_and_says_why(sample_export, monkeypatch, capsys):
    def absent(name):
        raise OSError(name)

    monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: 1)
    monkeypatch.setattr("couple.translate.ctranslate.CDLL", absent)
    engine = CTranslate2Engine(sample_export, torch.device("cuda"), "memory")
    assert "runs on the CPU: it needs cuBLAS 12" in capsys.readouterr().err
    translator = load(sample_export)
    assert Translator(translator.router, engine).translate(lines("en"), "en", "de") == translator.translate(
        lines("en"), "en", "de"
    )
