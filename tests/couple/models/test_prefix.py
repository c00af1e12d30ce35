"""A decoder-only model that writes for another model's reader."""

import pytest
import transformers as hf

from langbins.directions import Direction
from tests import tiny
from tests.prefixes import assert_as_in_transformers
from tests.systems import pretrained, untrained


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
