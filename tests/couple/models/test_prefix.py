"""A decoder-only model that writes for another model's reader."""

from dataclasses import replace
from itertools import pairwise

import pytest
import torch
import transformers as hf

import couple
from couple.decoding.constraint import Constraint
from couple.translate.engine import TorchEngine
from langbins.directions import Direction, Route
from langbins.errors import InputError
from tests import tiny
from tests.prefixes import assert_as_in_transformers
from tests.systems import TEXTS, fit, opened, pretrained, untrained

pytestmark = pytest.mark.slow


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


@pytest.mark.parametrize("order", [iter, reversed])
@torch.no_grad()
def test_a_fresh_bridge_gives_the_writers_embeddings_of_the_same_words(order):
    system = untrained(coupled("gpt2", "xlmr", order), "en:de").eval()
    writer, reader = (system.router.tokenizers[name] for name in ("writer", "reader"))
    table, lines = system.models["writer"].net.get_input_embeddings(), TEXTS["de"][:24]
    given, own = [], []
    for line in lines:
        ids = reader.tokenizer(line, return_tensors="pt").input_ids
        given.append(system.memory(Route("reader", "writer"), ids, torch.ones_like(ids).bool())[0])
        own.append(table(torch.tensor(writer.tokenizer(f"\n {line}\n").input_ids)))
    means = [torch.stack([each.mean(0) for each in side]) for side in (given, own)]
    assert torch.cosine_similarity(*(each - each.mean(0) for each in means)).mean() > 0.4
    firsts = torch.stack([each[0] for each in given])
    assert torch.cosine_similarity(firsts, own[0][:1]).mean() > 0.25, "the start token is a line break"
    assert 0.8 < torch.cat(given).std() / torch.cat(own).std() < 1.2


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
    # With only eight tokens to choose from, a random model soon repeats itself.
    banned = (*range(100), *range(108, len(system.models["writer"].head().weight)))
    control = framing.decoder.control.model_copy(update={"banned": banned})
    framing = replace(framing, decoder=replace(framing.decoder, control=control))
    source = [framing.source.around(framing.encoder.source.encode(["A dog."])[0])]
    free, mended = (
        TorchEngine(system).generate(replace(framing, constraint=Constraint(size)), source, [24], 1)[0].ids
        for size in (0, 2)
    )
    assert len(set(pairwise(free))) < len(free) - 1 and len(set(pairwise(mended))) == len(mended) - 1


@pytest.mark.parametrize("format", ["transformers", "ctranslate2", "bundle"])
def test_other_exports_refuse_the_route(run, tmp_path, format):
    with pytest.raises(InputError, match=r"route reader:writer .* Use --format pack\.$"):
        couple.export(run, tmp_path / "export", format, source="en", target="de")
