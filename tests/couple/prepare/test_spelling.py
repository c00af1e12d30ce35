import re

import pytest

from langbins.plan import Budget, DataState
from tests.commands import TINY, sample
from tests.systems import derived, new, pretrained


def spec_of(models, **training):
    data = {"train": [sample("train", "en", "cs", limit=200)], "directions": ["en:cs"]}
    return {
        "models": models,
        "data": data,
        "training": {"tokens_per_step": 10**5, "stand_ins": 0.5} | training,
    }


def stand_ins_in(prepared):
    """For each row of the first step, those of its source and of its target."""
    [sub_batch] = prepared.plans[0].step(DataState()).sub_batches(Budget())
    encoder, decoder = (prepared.system.router.tokenizers[name] for name in sub_batch.route)
    texts = (
        (encoder.source.decode(each.source), decoder.target.decode(each.target))
        for each in sub_batch.examples()
    )
    return [[sorted(re.findall(r"\bX\d\b", text)) for text in pair] for pair in texts]


@pytest.mark.parametrize(
    "models",
    [
        lambda: {"anchor": new("en", "cs")},
        lambda: {"anchor": pretrained("byt5", languages=["en"]), "czech": derived("cs")},
    ],
)
def test_a_model_with_its_own_vocabulary_is_shown_the_same_stand_ins_on_both_sides(prepared, models):
    found = stand_ins_in(prepared(spec_of(models())))
    assert all(source == target for source, target in found)
    assert 20 < sum(bool(source) for source, _ in found) < 120


def test_a_published_vocabulary_is_not_taught(prepared):
    models = {"anchor": pretrained("byt5", languages=["en", "cs"], train="lora")}
    assert not any(source for source, _ in stand_ins_in(prepared(spec_of(models))))


def test_a_vocabulary_has_every_digit_and_capital_within_its_size(prepared):
    system = prepared(spec_of({"anchor": {"new": TINY}})).system
    assert len(system.models["anchor"].tokenizer) == TINY["vocab_size"]
    assert system.router.tokenizers["anchor"].target.lost("X190QŘĚɮ") == {"ɮ"}
