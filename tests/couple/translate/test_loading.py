"""Packs: what they hold, how they combine, and that an old one still opens."""

import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from couple import InputError, load
from couple.translate.engine import TorchEngine
from couple.translate.translator import Translator
from tests import tiny
from tests.commands import TINY, couple
from tests.shipping import exported, lines, trained
from tests.systems import opened

pytestmark = pytest.mark.slow

STORED = Path(__file__).parents[2] / "stored" / "pack-1"


def pack(folder, anchor, language, model):
    """Both runs call their model "added", as two people might."""
    models = {
        "anchor": {"from": str(anchor), "languages": ["en"], "train": "none"},
        "added": {**model, "languages": [language]},
    }
    run = trained(folder / f"{language}-run", models, [f"en:{language}", f"{language}:en"])
    return exported(run, folder / language, "pack")


@pytest.fixture(scope="module")
def packs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packs")
    derive = {"derive": {"from": "anchor", "vocab_size": 120}, "lora_rank": 2}
    return {
        "cs": pack(folder, tiny.folder("nllb"), "cs", derive),
        "fr": pack(folder, tiny.folder("nllb"), "fr", {"new": TINY}),
        "de": pack(folder, tiny.folder("m2m100"), "de", derive),
    }


def test_a_pack_holds_only_what_was_trained(packs):
    files = {path.name for path in packs["cs"].iterdir()}
    assert files == {"README.md", "checksums.json", "provenance.json", "system.json", "weights.safetensors"}
    others = [name for name in load_file(packs["cs"] / "weights.safetensors") if ".lora_" not in name]
    assert others == ["added.net.model.shared.weight"]


def test_two_languages_added_apart_translate_into_each_other(packs, tmp_path):
    together = load(packs["cs"], packs["fr"])
    for language in ("cs", "fr"):
        alone, beside = (
            one.translate(lines(language, 2), language, "en", beams=1)
            for one in (load(packs[language]), together)
        )
        assert alone == beside
    arguments = ("--from", "fr", "--to", "cs", "--beams", 1)
    outputs = couple("translate", packs["cs"], packs["fr"], *arguments, stdin="\n".join(lines("fr"))).out
    assert len(set(outputs.splitlines())) > 1
    route = ("--format", "ctranslate2", "--route", "added-2:added")
    couple("export", packs["cs"], packs["fr"], "--output", tmp_path, *route)
    assert couple("translate", tmp_path, *arguments, stdin="\n".join(lines("fr"))).out == outputs


def test_two_packs_that_have_one_language_are_refused_unless_a_route_picks(packs, tmp_path):
    other = pack(tmp_path, tiny.folder("nllb"), "cs", {"new": TINY})
    options, text = ("--from", "en", "--to", "cs", "--beams", 1), lines("en")[0]
    assert 'both write "cs"' in couple("translate", packs["cs"], other, *options, status=2).err
    picked = couple("translate", packs["cs"], other, *options, "--route", "anchor:added-2", stdin=text)
    assert picked.out == couple("translate", other, other, *options, stdin=text).out
    with pytest.raises(InputError, match="with different models"):
        load(packs["cs"], other)


def test_packs_of_different_anchors_make_no_export(packs, tmp_path):
    assert "another anchor" in couple("export", packs["cs"], packs["de"], "--output", tmp_path, status=2).err


def test_an_anchor_may_move_but_not_change(packs, tmp_path):
    moved = shutil.copytree(tiny.folder("nllb"), tmp_path / "moved")
    arguments = ("translate", packs["cs"], "--from", "cs", "--to", "en", "--beams", 1)
    here, there = (couple(*arguments, *more, stdin="Pes.").out for more in ([], [f"--model=anchor={moved}"]))
    assert here == there
    tensors = torch.load(moved / "pytorch_model.bin")
    tensors["model.encoder.layer_norm.bias"] += 1e-6
    torch.save(tensors, moved / "pytorch_model.bin")
    assert "has changed" in couple(*arguments, f"--model=anchor={moved}", status=2).err


def test_a_pack_of_format_version_1_still_translates():
    """It was trained by heart on these synthetic pairs. Never make it again: packs like it are in use."""
    pairs = {"one dog": "jeden pes", "two cats": "dvě kočky", "three birds": "tři ptáci"}
    assert load(STORED).translate(list(pairs), "en", "cs") == list(pairs.values())


def test_a_fine_tuned_models_adapters_are_folded_in(tmp_path):
    def adapted(translator):
        return any("lora_" in name for name, _ in translator._decoders[0].engine.system.named_parameters())

    anchor = {"from": str(tiny.folder("m2m100")), "train": "lora"}
    run = trained(tmp_path / "run", {"anchor": anchor}, ["en:de"])
    folded, system = load(run), opened(run)
    unfolded = Translator(system.router, TorchEngine(system))
    assert [adapted(each) for each in (folded, unfolded)] == [False, True]
    own, expected = (each.translate(lines("en", 2), "en", "de", beams=1) for each in (folded, unfolded))
    assert own == expected


def test_a_derived_decoder_translates_on_copies_as_it_does_without_and_its_body_stays(packs):
    copying, system = load(packs["cs"]), opened(packs["cs"])
    plain = Translator(system.router, TorchEngine(system, copied_bytes=0))
    own, expected = (each.translations(lines("en", 2), "en", "cs") for each in (copying, plain))
    assert all(map(torch.equal, copying._decoders[0].engine.system.parameters(), system.parameters()))
    assert [each.text for each in own] == [each.text for each in expected]
