import pytest
import torch

import couple
from langbins.errors import InputError
from tests.systems import (
    NEW,
    TEXTS,
    batch_of,
    derived,
    earlier,
    fit,
    logits_of,
    new,
    opened,
    pretrained,
    status_of,
    untrained,
)

pytestmark = pytest.mark.slow

SIZES = NEW | {"width": 48, "ffn": 96, "vocab_size": 400}
LEARNING = {
    "steps": 200,
    "tokens_per_step": 200,
    "lr": 0.005,
    "warmup": 20,
    "save_steps": 200,
    "log_steps": 200,
}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """A new model that was given English and German, and learned en:de."""
    models = {"base": new("en", "de", new=SIZES, dropout=0.0)}
    return fit(tmp_path_factory.mktemp("base") / "run", models, "en:de", **LEARNING)


@pytest.fixture(scope="module")
def apart(base, tmp_path_factory):
    """Czech and French, each added to the base by itself: one to read, one to write."""
    folder, anchor = tmp_path_factory.mktemp("apart"), earlier(base, "base")
    keys = {"derive": {"from": "anchor", "vocab_size": 300}, "dropout": 0.0, "lora_rank": 16}
    return [
        fit(folder / code, {"anchor": anchor, "added": derived(code, **keys)}, direction, **LEARNING)
        for code, direction in [("cs", "cs:de"), ("fr", "en:fr")]
    ]


def share_right(translator, source, target):
    outputs = translator.translate(TEXTS[source], source, target, beams=1)
    return sum(map(str.__eq__, outputs, TEXTS[target])) / len(outputs)


def test_models_learn_beside_a_frozen_anchor_from_a_run(base, apart):
    czech, french = apart
    assert share_right(couple.load(czech), "cs", "de") > 0.7
    assert share_right(couple.load(french), "en", "fr") > 0.7
    for run in apart:
        assert torch.equal(logits_of(opened(run), "en:de"), logits_of(opened(base), "en:de"))


def test_languages_that_were_added_apart_translate_into_each_other(apart):
    system = opened(*apart)
    assert list(system.models) == ["anchor", "added", "added-2"]
    assert status_of(system, "cs:fr") == "zero-shot"
    # A decoder that ignored the source would get 1 in 48 right.
    assert share_right(couple.load(*apart), "cs", "fr") > 0.3


def test_models_of_two_runs_join_a_third_and_stay_as_they_were(base, apart, tmp_path):
    czech, french = apart
    models = {"anchor": earlier(base, "base"), "cs": earlier(czech, "added"), "fr": earlier(french, "added")}
    run = fit(tmp_path / "run", models | {"liv": new("liv")}, "liv:fr")
    system = opened(run)
    assert torch.equal(logits_of(system, "cs:fr"), logits_of(opened(*apart), "cs:fr"))
    assert [status_of(system, way) for way in ("cs:de", "liv:fr", "liv:de")] == [
        "trained",
        "trained",
        "zero-shot",
    ]
    assert list(opened(run, czech, french).models) == ["anchor", "cs", "fr", "liv"]


def test_a_frozen_model_has_only_the_languages_that_it_learned(base):
    with pytest.raises(InputError, match='No model writes "en"'):
        untrained({"anchor": earlier(base, "base"), "cs": new("cs")}, "cs:en")
    with pytest.raises(InputError, match='It writes de, not "en"'):
        untrained({"anchor": earlier(base, "base", writes=["en"]), "cs": new("cs")}, "cs:en")
    learning = untrained({"anchor": earlier(base, "base", train="all")}, "de:en")
    assert list(learning.models["anchor"].config.control.writes) == ["en", "de"]


def test_a_bridge_into_a_trained_model_starts_at_what_its_encoder_emits(base):
    system = untrained({"anchor": earlier(base, "base"), "cs": new("cs")}, "cs:de en:cs")
    batch = batch_of(system, "en:de", rows=range(48))
    states = system.memory(batch.route, batch.source, batch.mask)[batch.mask]
    torch.testing.assert_close(system.models["cs"].outward.receiver_mean, states.mean(0))


def test_a_bridge_that_no_run_has_trained_is_still_fresh(tmp_path):
    models = {"anchor": pretrained("nllb", languages=["fr"]), "opus": pretrained("marian")}
    run = fit(tmp_path / "run", models, "en:fr")
    system = untrained(models | {"opus": earlier(run, "opus")}, "fr:de")
    assert {name.split(".")[1] for name in system.trainable()} == {"inward"}


def test_a_prompted_anchor_keeps_asking_as_its_decoders_know_it(tmp_path):
    run = fit(tmp_path / "run", {"anchor": pretrained("t5"), "cs": new("cs")}, "en:cs")
    models = {"anchor": earlier(run, "anchor", writes=["fr"]), "cs": earlier(run, "cs"), "liv": new("liv")}
    assert torch.equal(logits_of(untrained(models, "en:liv"), "en:cs"), logits_of(opened(run), "en:cs"))
    with pytest.raises(InputError, match="another anchor"):
        untrained(models | {"anchor": pretrained("t5", writes=["fr"])}, "en:liv")


def test_a_model_derives_from_a_body_with_adapters_and_added_pieces(tmp_path):
    tuned = pretrained("nllb", train="lora", vocabulary="extend", languages=["en", "liv"], lora_rank=2)
    first = fit(tmp_path / "first", {"anchor": tuned}, "en:liv", lr=0.01)
    second = fit(
        tmp_path / "second", {"anchor": earlier(first, "anchor"), "cs": derived("cs", like="liv")}, "en:cs"
    )
    system = opened(second)
    assert torch.equal(logits_of(system, "en:liv"), logits_of(opened(first), "en:liv"))
    assert [status_of(system, way) for way in ("en:liv", "en:cs", "liv:cs")] == [
        "trained",
        "trained",
        "unavailable",
    ]


def test_a_former_anchor_gets_bridges_on_a_new_one(base):
    system = untrained(
        {"anchor": pretrained("nllb", languages=["fr"]), "old": earlier(base, "base")}, "fr:de"
    )
    assert {name.split(".")[1] for name in system.trainable()} == {"inward", "outward"}
    assert torch.equal(logits_of(system, "en:de"), logits_of(opened(base), "en:de"))


def test_what_cannot_join_is_refused(base, apart, tmp_path):
    czech = earlier(apart[0], "added")
    for models, message in [
        ({"anchor": pretrained("nllb"), "cs": czech}, "another anchor"),
        ({"anchor": earlier(base, "bsae")}, 'Did you mean "base"'),
        ({"anchor": earlier(base, "base", train="all"), "cs": czech}, "List that before it, frozen"),
        ({"anchor": earlier(base, "base"), "cs": czech | {"bridge": "linear"}}, "brings its bridges"),
        ({"anchor": earlier(base, "base"), "cs": czech, "liv": derived("liv", body="cs")}, "itself derived"),
    ]:
        with pytest.raises(InputError, match=message):
            untrained(models, "liv:de")
    other = fit(tmp_path / "other", {"anchor": new("en", "de")}, "en:de")
    with pytest.raises(InputError, match="another anchor"):
        opened(base, other)
