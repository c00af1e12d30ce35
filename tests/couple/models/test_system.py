import itertools

import pytest
import torch
from torch.nn.functional import cross_entropy
from transformers.modeling_outputs import BaseModelOutput

from couple.kernels import tune
from couple.models.dropout import set_dropout
from couple.translate.engine import TorchEngine
from langbins.directions import Direction, Route
from tests import tiny
from tests.systems import batch_of, derived, logits_of, new, pretrained, untrained

DECODER_ONLY = ["gpt2", "llama"]
COUPLED = [name for name in tiny.FAMILIES if name not in DECODER_ONLY]
MODELS = [*COUPLED, "new", "derived"]


@pytest.fixture(scope="module")
def system():
    """Every family in one system, each with its own tokenizer and width."""
    sides = {"reads": ["en"], "writes": ["de"]}
    models = {name: pretrained(name, **sides) for name in tiny.FAMILIES}
    models["flan"]["bridge"] = {"layers": 1}
    models |= {"new": new("en", "de"), "derived": derived("en", "de", body="mbart50")}
    return untrained(models, "en:de", routes=["new:new"])


@pytest.mark.parametrize("encoder", MODELS)
@pytest.mark.slow
def test_any_encoder_feeds_any_decoder(system, encoder):
    """Against the stock classes: one's encoder, the bridges, and the other's whole model, row by row."""
    for decoder in MODELS:
        route = f"{encoder}:{decoder}"
        expected = []
        for row in (0, 47):
            batch = batch_of(system, "en:de", [row], route)
            with torch.no_grad():
                states = system.models[encoder].net.get_encoder()(input_ids=batch.source).last_hidden_state
                for bridge in system.bridges(batch.route):
                    states = bridge(states, batch.mask)
                stock = system.models[decoder].net(
                    encoder_outputs=BaseModelOutput(last_hidden_state=states), decoder_input_ids=batch.written
                )
            expected.append(stock.logits[0, batch.places])
        found = logits_of(system, "en:de", rows=[0, 47], route=route)
        torch.testing.assert_close(found, torch.cat(expected), atol=1e-3, rtol=1e-3, msg=route)


@pytest.mark.parametrize(("encoder", "decoder"), list(itertools.pairwise([*MODELS, MODELS[0]])))
@pytest.mark.slow
def test_foreign_routes_decode_a_batch_as_its_rows_alone(system, encoder, decoder):
    framing = system.router.framing(Direction("en", "de"), Route(encoder, decoder))
    sources = [
        framing.source.around(ids) for ids in framing.encoder.source.encode(["A dog.", "My brother sees it."])
    ]
    generate = TorchEngine(system.eval()).generate
    alone = [generate(framing, [source], [5], 2)[0].ids for source in sources]
    assert [output.ids for output in generate(framing, sources, [5, 5], 2)] == alone


@pytest.mark.parametrize("name", [*MODELS, *DECODER_ONLY])
def test_the_smoothed_loss_is_the_plain_one(system, name):
    route = f"{name}:{name}"
    batch = batch_of(system, "en:de", route=route)
    expected = cross_entropy(
        logits_of(system, "en:de", route=route), batch.labels, label_smoothing=0.1, reduction="sum"
    )
    loss, count = system(batch, 0.1)
    torch.testing.assert_close(loss, expected)
    assert count == len(batch.labels)
    assert (batch.labels == system.models[name].config.control.end).sum() == 3


def test_bridges_number_two_a_model_and_an_own_route_crosses_none(system):
    crossed = system.router.bridges
    assert crossed(Route("t5", "t5")) == crossed(Route("derived", "mbart50")) == []
    assert crossed(Route("nllb", "t5")) == [("t5", "inward")]
    assert crossed(Route("bart", "t5")) == [("bart", "outward"), ("t5", "inward")]
    assert crossed(Route("derived", "nllb")) == [("mbart50", "outward")]
    assert system.models["nllb"].outward is system.models["gpt2"].outward is None


@pytest.mark.slow
def test_a_fresh_bridge_gives_the_scale_that_its_receiver_expects():
    system = untrained({"anchor": pretrained("google-t5/t5-small"), "cs": new("cs")}, "en:cs cs:de")

    def size(direction):
        batch = batch_of(system, direction, range(0, 48, 4))
        return float(
            system.memory(batch.route, batch.source, batch.mask)[batch.mask].detach().square().mean().sqrt()
        )

    assert size("en:de") < 0.25
    assert size("cs:de") == pytest.approx(size("en:de"), rel=0.25)
    assert size("en:cs") == pytest.approx(1, rel=0.25)


def test_a_frozen_encoder_runs_without_dropout_and_autograd():
    system = untrained({"anchor": pretrained("m2m100"), "liv": new("liv")}, "en:liv").train()
    batch = batch_of(system, "en:liv")
    first, second = (system.models["anchor"].encode(batch.source, batch.mask) for _ in range(2))
    assert torch.equal(first, second)
    assert not first.requires_grad
    assert system(batch)[0] != system(batch)[0]


def test_dropout_zero_leaves_nothing_random():
    models = {
        name: pretrained(name, train="all", reads=["en"], writes=["de"]) for name in ("m2m100", "t5", "gpt2")
    }
    models["t5"]["bridge"] = {"layers": 1}
    system = untrained(models, "en:de").train()
    batches = [batch_of(system, "en:de", route=route) for route in ("m2m100:t5", "t5:m2m100", "gpt2:gpt2")]
    assert all(system(batch)[0] != system(batch)[0] for batch in batches)
    for model in system.models.values():
        set_dropout(model, 0.0)
        tune(model.net)
    for batch in batches:
        torch.testing.assert_close(system.train()(batch)[0], system.eval()(batch)[0])


@pytest.mark.parametrize("name", MODELS)
def test_text_that_looks_like_control_tokens_stays_text(system, name):
    framing = system.router.framing(Direction("en", "de"), Route(name, name))
    text = "Was <s>9</s>, see deu_Latn de_DE __de__ <2de> >>deu<< <pad> <mt>"
    for codec, frame in [(framing.encoder.source, framing.source), (framing.decoder.target, framing.target)]:
        controls = codec.control_ids - {codec.unk_id}
        found = [index for index in frame.around(codec.encode([text])[0]).tolist() if index in controls]
        assert found == [index for index in frame.prefix + frame.suffix if index in controls]
        assert frame.suffix == (framing.decoder.control.end,)
