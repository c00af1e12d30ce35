"""A decoder-only model that writes for another model's reader."""

from dataclasses import replace
from itertools import pairwise

import pytest
import transformers as hf

import couple
from couple.decoding.constraint import Constraint
from couple.translate.engine import TorchEngine
from langbins.directions import Direction
from langbins.errors import InputError
from tests import tiny
from tests.prefixes import assert_as_in_transformers
from tests.systems import TEXTS, fit, opened, pretrained, untrained


def coupled(writer, reader, order=iter):
    models = {
        "writer": pretrained(writer, writes=["de", "fr"]),
        "reader": pretrained(reader, reads=["en", "cs"]),
    }
    return dict(order(models.items()))


@pytest.mark.parametrize(
    ("writer", "reader", "order"),
    [
        ("gpt2", "xlmr", iter),
        ("llama", "t5", reversed),
        ("qwen3", "nllb", iter),
        ("gemma2", "bert", reversed),
    ],
)
def test_either_is_the_anchor_and_the_route_is_that_of_transformers(writer, reader, order):
    models = coupled(writer, reader, order)
    models["reader"]["writes"] = []
    system = untrained(models, "en:de")
    assert_as_in_transformers(system, hf.AutoModelForCausalLM.from_pretrained(tiny.folder(writer)))
    # The writer's own prompt names the target, so the reader's input must not.
    direction = Direction("cs", "fr")
    framing = system.router.framing(direction, system.router.route_for(direction))
    assert "French" in framing.decoder.tokenizer.decode(framing.target.prefix)
    assert "French" not in framing.encoder.tokenizer.decode(framing.source.prefix)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("prefix") / "run", coupled("llama", "xlmr"), "en:de")


def test_a_pack_translates_as_its_run_does_and_a_line_as_it_does_alone(run, tmp_path):
    lines, options = ["Pes.", TEXTS["cs"][14]], {"beams": 2, "protect": False}
    together = couple.load(run).translate(lines, "cs", "de", **options)
    pack = couple.load(couple.export(run, tmp_path / "pack", "pack"))
    assert [pack.translate([line], "cs", "de", **options)[0] for line in lines] == together
    assert all(together) and together[0] != together[1]


def test_the_mending_search_keeps_its_constraint(run):
    system, direction = opened(run), Direction("en", "de")
    framing = system.router.framing(direction, system.router.route_for(direction))
    source = [framing.source.around(framing.encoder.source.encode(["A dog."])[0])]
    free, mended = (
        TorchEngine(system).generate(replace(framing, constraint=Constraint(size)), source, [60], 1)[0].ids
        for size in (0, 2)
    )
    assert len(set(pairwise(free))) < len(free) - 1 and len(set(pairwise(mended))) == len(mended) - 1


@pytest.mark.parametrize("format", ["transformers", "ctranslate2", "bundle"])
def test_other_exports_refuse_the_route(run, tmp_path, format):
    with pytest.raises(InputError, match=r"route reader:writer .* Use --format pack\.$"):
        couple.export(run, tmp_path / "export", format, source="en", target="de")
