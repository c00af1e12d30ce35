"""The sample spec, trained to its end, really learns."""

import pytest
from sacrebleu import CHRF

import couple
from tests.commands import SAMPLES, events


def chrf(outputs, references):
    return CHRF(word_order=2).corpus_score(outputs, [references]).score


@pytest.mark.parametrize(("source", "target"), [("cs", "de"), ("de", "cs")])
def test_a_direction_absent_from_training_scores_far_above_copying(sample_run, source, target):
    assert all(f"{source}:{target}" not in event["directions"] for event in events(sample_run, "validation"))
    sources, references = (
        (SAMPLES / f"test.{language}").read_text(encoding="utf-8").splitlines()
        for language in (source, target)
    )
    outputs = couple.load(sample_run).translate(sources, source=source, target=target)
    assert chrf(outputs, references) > chrf(sources, references) + 40
