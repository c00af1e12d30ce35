"""Encoder-only models as readers in a spec."""

import json
import shutil

import pytest
import torch
import transformers as hf

import couple
from couple.families.encoders import EncoderOnly
from couple.models.reader import reader_of
from langbins.errors import InputError
from tests import tiny
from tests.commands import events
from tests.systems import (
    TEXTS,
    batch_of,
    corpus,
    derived,
    earlier,
    fit,
    new,
    opened,
    prepared,
    pretrained,
    spec_of,
    status_of,
    untrained,
)

pytestmark = pytest.mark.slow


def reader(name="xlmr", **keys):
    return {"from": str(tiny.folder(name)), "reads": ["cs"]} | keys


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    spec = spec_of({"anchor": pretrained("t5"), "reader": reader()}, "en:de")
    valid = corpus("en", "cs", "de") | {"directions": ["*:de"]}
    spec["data"] |= {"valid": [valid], "clean": {"overlap": False}}
    spec["training"]["valid_rows"] = 1
    return couple.fit(spec, tmp_path_factory.mktemp("reader") / "run", device="cpu")


@pytest.mark.parametrize("model_type", EncoderOnly.model_types)
@torch.no_grad()
def test_a_text_has_the_same_states_in_any_batch_up_to_the_last_position(model_type):
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "num_hidden_layers": 6, "intermediate_size": 8}
    config = hf.AutoConfig.for_model(
        model_type, vocab_size=30, pad_token_id=1, max_position_embeddings=12, **sizes
    )
    family, net = EncoderOnly(), hf.AutoModel.from_config(config).eval()
    ids = torch.randint(3, 30, (2, family.positions(config)))
    stock = torch.cat(net(ids[1:, :4], output_hidden_states=True).hidden_states[2:5], 2)
    mask = torch.arange(ids.shape[1]) < torch.tensor([[ids.shape[1]], [6]])
    ids[1, 4:6] = -1
    states = reader_of(family.mend(net), family).encode(ids, mask)
    assert states.shape == (*ids.shape, family.width(config))
    torch.testing.assert_close(states[1:, :4, :24], stock)


def test_a_bridge_that_is_trained_on_english_serves_czech_and_nothing_else_trains(run):
    system, stored = opened(run), json.loads((run / "coupling.json").read_bytes())
    statuses = [status_of(system, one) for one in ("en:de", "cs:de", "cs:fr")]
    assert statuses == ["pretrained", "zero-shot", "unavailable"]
    assert all(name.startswith("reader.outward.") for name in system.stored_tensors())
    assert (stored["models"]["reader"]["train"], stored["training"]["label_smoothing"]) == ("none", 0)


def test_validation_scores_the_route_that_trains_and_names_a_zero_shot_one(run):
    results = events(run, "validation")[-1]["directions"]
    assert results["en:de"]["route"] == "reader:anchor"
    assert [results[one].get("zero_shot") for one in ("en:de", "cs:de")] == [None, True]
    assert "cs:de, zero-shot" in (run / "report.html").read_text(encoding="utf-8")


def test_a_pack_ships_the_route_and_the_other_exports_refuse_it(run, tmp_path, capsys):
    for format in ("transformers", "ctranslate2"):
        with pytest.raises(InputError, match="--format pack"):
            couple.export(run, tmp_path / format, format=format)
    couple.export(run, tmp_path / "pack", format="pack")
    assert "Zero-shot on the route reader:anchor: Czech" in (tmp_path / "pack/README.md").read_text("utf-8")
    outputs = [
        couple.load(place).translate(TEXTS["cs"][:1], "cs", "de", beams=1, protect=False)
        for place in (run, tmp_path / "pack")
    ]
    assert outputs[0] == outputs[1] != [""]
    assert "cs:de is zero-shot" in capsys.readouterr().err


def test_the_server_lists_the_zero_shot_directions(run):
    from couple.server.languages import Languages

    planner = couple.load(run).planner
    listing = Languages(planner.directions(), planner.pivots, planner.zero_shot).listing()
    assert {each["code"]: each["zeroShot"] for each in listing if "zeroShot" in each} == {"cs": ["de"]}


def test_a_source_beyond_the_readers_positions_is_translated_in_pieces(run):
    long = " ".join(["pes vidí koně"] * 20)
    [found] = couple.load(run).translations([long], "cs", "de", beams=1, protect=False)
    assert any("too long" in warning or "pieces" in warning for warning in found.warnings)


def test_a_later_run_takes_the_reader_along_frozen(run, tmp_path):
    models = {name: earlier(run, name) for name in ("anchor", "reader")} | {"liv": derived("liv")}
    later = fit(tmp_path / "run", models, "en:liv")
    assert {route for event in events(later) for route in event["routes"]} == {"anchor:liv"}
    assert status_of(opened(later), "cs:liv") == "zero-shot"


@pytest.mark.parametrize("anchor", ["t5", "madlad"])
def test_the_reader_sees_the_text_alone_and_the_bridge_asks_for_the_target(anchor):
    models = {"anchor": pretrained(anchor, reads=["en"], writes=["de", "fr"]), "reader": reader("bert")}
    system = untrained(models, "en:de en:fr").eval()
    german, french = (batch_of(system, one, rows=[14]) for one in ("cs:de", "cs:fr"))
    stock = hf.AutoTokenizer.from_pretrained(tiny.folder("bert"))(TEXTS["cs"][14]).input_ids
    for batch, target in ((german, "de"), (french, "fr")):
        assert batch.source[batch.source >= 0].tolist() == stock
        held = system.memory(batch.route, batch.source, batch.mask)[batch.source < 0]
        own = batch_of(system, f"en:{target}", rows=range(48))
        prompt = system.memory(own.route, own.source, own.mask)[:, : len(held)].mean(0)
        assert torch.cosine_similarity(held, prompt).mean() > 0.9


def test_a_bridge_starts_as_the_map_between_two_encoders_states(tmp_path):
    """The second model is the anchor with its features in another order, which the start must find."""
    folder = shutil.copytree(tiny.folder("t5"), tmp_path / "shuffled")
    net, order = hf.AutoModelForSeq2SeqLM.from_pretrained(folder), torch.arange(24).roll(5)
    for name, weight in net.named_parameters():
        if "relative_attention_bias" not in name:
            weight.data = (
                weight.data[order] if name.endswith((".o.weight", ".wo.weight")) else weight.data[..., order]
            )
    net.save_pretrained(folder)
    models = {"anchor": pretrained("t5"), "other": pretrained(str(folder))}
    system = untrained(models, "en:de", routes=["other:anchor", "anchor:other"]).eval()
    for crossing, own in (("other:anchor", "anchor:anchor"), ("anchor:other", "other:other")):
        batches = [batch_of(system, "en:de", route=route) for route in (crossing, own)]
        mapped, wanted = (system.memory(one.route, one.source, one.mask)[one.mask] for one in batches)
        assert (mapped - wanted).norm() < 0.1 * wanted.norm()


def test_a_reader_that_is_asked_to_train_does():
    ready = prepared(spec_of({"anchor": pretrained("nllb"), "reader": reader(train="lora")}, "cs:de"))
    assert any(".lora_" in name for name in ready.trained)
    batch = batch_of(ready.system.train(), "cs:de", route="reader:anchor")
    ready.system(batch)[0].backward()
    assert all(weight.grad is not None for weight in ready.system.trainable().values())


def test_a_new_decoder_learns_on_an_encoder_only_anchor(tmp_path):
    models = {"anchor": reader(reads=["en", "cs"]), "german": new("de")}
    assert status_of(opened(fit(tmp_path / "run", models, "en:de")), "cs:de") == "zero-shot"


@pytest.mark.parametrize(
    ("keys", "more", "reason"),
    [
        ({"writes": ["de"]}, {}, "encoder-only, so it writes nothing"),
        ({"vocabulary": "trim"}, {}, 'Remove "vocabulary"'),
        ({"bridge": "identity"}, {}, "needs a bridge with weights"),
        ({"train": "none"}, {"liv": derived("liv", body="reader")}, "encoder-only, so nothing can derive"),
    ],
)
def test_check_refuses_what_cannot_be_coupled(keys, more, reason):
    with pytest.raises(InputError, match=reason):
        couple.check(spec_of({"anchor": pretrained("t5"), "reader": reader(**keys)} | more, "en:de"))
