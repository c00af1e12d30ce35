import numpy as np
import pytest
import torch

from couple.prepare import aligned_start, prepared
from tests import systems

WORDS = {
    "en": ["horse", "river", "garden", "teacher", "brother", "woman", "girl", "birds"],
    "cs": ["koně", "řeku", "zahradě", "učitel", "bratr", "žena", "děvče", "ptáky"],
    "sk": ["kôň", "rieka", "záhrada", "učiteľ", "brat", "pani", "dievča", "vtáky"],
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Words in random order, so that each occurs with every other."""
    folder, random = tmp_path_factory.mktemp("words"), np.random.default_rng(0)
    rows = [random.permutation(8)[:3] for _ in range(200)]
    for language, words in WORDS.items():
        lines = (" ".join(words[index] for index in row) + "\n" for row in rows)
        (folder / f"train.{language}").write_text("".join(lines), encoding="utf-8")
    return {"files": {language: str(folder / f"train.{language}") for language in WORDS}}


@pytest.fixture
def starts(corpus, monkeypatch):
    """A system before step 1, and the same without the alignments."""

    def both(models, direction):
        spec = {"models": models, "data": {"train": [corpus], "directions": [direction]}}
        aligned = systems.prepared(spec).system
        with monkeypatch.context() as patch:
            patch.setattr(prepared, "start_from_alignments", lambda *_: None)
            return aligned, systems.prepared(spec).system

    return both


def rows_of(model, language, head=False):
    table = model.head()[0] if head else model.net.get_input_embeddings().weight
    ids = model.tokenizer(WORDS[language], add_special_tokens=False)["input_ids"]
    return torch.stack([table[own].mean(0) for own in ids]).detach()


def nearest(rows, candidates):
    return torch.cosine_similarity(rows[:, None], candidates[None], dim=2).argmax(1).tolist()


def changed(one, other):
    before = other.state_dict()
    return {name for name, tensor in one.state_dict().items() if not torch.equal(tensor, before[name])}


def test_a_new_models_target_pieces_start_near_their_translations(starts):
    aligned, plain = (each.models["anchor"] for each in starts({"anchor": systems.new("en", "cs")}, "en:cs"))
    assert nearest(rows_of(aligned, "cs"), rows_of(aligned, "en")) == list(range(8))
    assert nearest(rows_of(plain, "cs"), rows_of(plain, "en")) != list(range(8))
    assert torch.allclose(rows_of(aligned, "cs").norm(dim=1), rows_of(plain, "cs").norm(dim=1))


def test_an_untrained_new_model_already_favours_the_sources_translations():
    def loss(system):
        total, tokens = system.eval()(systems.batch_of(system, "en:cs", rows=range(48)))
        return total.item() / tokens

    model = systems.new("en", "cs") | {"new": systems.NEW | {"width": 128, "vocab_size": 150}}
    aligned = loss(systems.untrained({"anchor": model}, "en:cs"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(aligned_start, "_IDENTITY", {})
        assert aligned < loss(systems.untrained({"anchor": model}, "en:cs"))


@pytest.mark.parametrize(
    ("family", "direction"), [("t5", "en:cs"), ("flan", "en:cs"), ("nllb", "en:cs"), ("nllb", "cs:en")]
)
@pytest.mark.slow
def test_a_derived_language_moves_towards_the_bodys_pieces_and_the_body_stays(starts, family, direction):
    anchor = systems.pretrained(family, languages=["en"])
    aligned, plain = starts({"anchor": anchor, "czech": systems.derived("cs")}, direction)
    assert not changed(aligned.models["anchor"], plain.models["anchor"])
    for head in (False, True):
        now, before = (rows_of(each.models["czech"], "cs", head) for each in (aligned, plain))
        assert nearest(now - before / 2, rows_of(aligned.models["anchor"], "en", head)) == list(range(8))


def test_in_a_model_for_both_sides_the_language_that_the_body_knows_stays(starts):
    models = {"anchor": systems.pretrained("t5"), "both": systems.derived(reads=["cs"], writes=["en"])}
    del models["both"]["languages"]
    aligned, plain = (each.models["both"] for each in starts(models, "cs:en"))
    assert torch.equal(rows_of(aligned, "en"), rows_of(plain, "en"))
    assert nearest(rows_of(aligned, "cs") - rows_of(plain, "cs") / 2, rows_of(plain, "en")) == list(range(8))


@pytest.mark.parametrize(
    ("model", "direction"),
    [(systems.derived("cs", "sk"), "sk:cs"), (systems.new("cs"), "en:cs")],
    ids=["the body knows neither language", "the embeddings lie in two spaces"],
)
@pytest.mark.slow
def test_nothing_moves_without_rows_to_start_from(starts, model, direction):
    assert not changed(*starts({"anchor": systems.pretrained("t5"), "other": model}, direction))


@pytest.mark.slow
def test_a_model_from_a_run_keeps_what_it_has_learned(tmp_path):
    systems.fit(tmp_path / "run", {"anchor": systems.new("en", "cs")}, "en:cs")
    again = systems.untrained({"anchor": systems.earlier(tmp_path / "run", "anchor", train="all")}, "en:cs")
    assert not changed(again, systems.opened(tmp_path / "run"))


def test_a_large_corpus_is_sampled(starts, monkeypatch):
    sizes = []

    def align(new, known, real=aligned_start.align):
        sizes.append(sum(len(one) * len(other) for one, other in zip(new, known, strict=True)))
        return real(new, known)

    monkeypatch.setattr(aligned_start, "align", align)
    monkeypatch.setattr(aligned_start, "_CELLS", 450)
    aligned = starts({"anchor": systems.new("en", "cs")}, "en:cs")[0].models["anchor"]
    assert sizes == [pytest.approx(450, rel=0.1)]
    assert nearest(rows_of(aligned, "cs"), rows_of(aligned, "en")) == list(range(8))
