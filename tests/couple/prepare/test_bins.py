import json

import pytest

import couple as api
from couple.audit.audit import audit_of
from langbins.errors import InputError
from langbins.plan import Budget
from tests import tiny
from tests.commands import TINY, sample, train
from tests.reading import write

NEW = {"anchor": {"new": TINY}}
WORDS = ["sun", "moon", "tree", "fish", "bird", "boat", "wind", "rain"]


def dialects(path, language="liv"):
    """Every word in two invented dialects, which differ in their article."""
    rows = [
        {"en": word, language: f"{article} {word}", f"{language}-dia": name}
        for word in WORDS
        for name, article in (("east", "aa"), ("west", "uu"))
    ]
    return str(write(path, json.dumps([{"source": "word list", "sentences": rows}])))


@pytest.mark.slow
def test_a_dialect_becomes_a_tag_that_variety_selects(tmp_path):
    spec = {
        "models": {"anchor": {"new": TINY | {"width": 32}, "dropout": 0}},
        "data": {"train": [dialects(tmp_path / "a.json")], "directions": "en:liv"},
        "training": {"steps": 100, "lr": 0.004, "save_steps": 100},
    }
    train(tmp_path / "run", spec)

    translator = api.load(tmp_path / "run")
    for variety, article in (("east", "aa"), ("west", "uu")):
        assert {line.split()[0] for line in translator.translate(WORDS, "en", "liv", variety=variety)} == {
            article
        }
    with pytest.raises(InputError, match='Did you mean "west"'):
        translator.translate(WORDS, "en", "liv", variety="wets")


def test_a_pretrained_decoder_gets_dialect_tags_by_extension(prepared, tmp_path):
    model = {"from": str(tiny.folder("nllb"))}
    spec = {"models": {"anchor": model}, "data": {"train": [dialects(tmp_path / "a.json", "de")]}}
    (warning,) = audit_of(prepared(spec)).warnings
    assert "no tags for the varieties of de (east, west)" in warning

    model["vocabulary"] = "extend"
    found = prepared(spec)
    assert audit_of(found).warnings == []
    assert len({part.target_frame for part in found.bins[0].slices}) == 2


def test_monolingual_text_is_denoised_on_request(prepared):
    corpora = [sample("valid", "en", "de"), sample("test", "de", directions="de:de")]
    found = prepared({"models": NEW, "data": {"train": corpora, "directions": "en:de"}})
    assert {str(bin_.direction): len(bin_) for bin_ in found.bins} == {"en:de": 60, "de:de": 100}

    found = prepared({"models": NEW, "data": {"train": corpora[1:]}})
    plan, codec = found.plans[0], found.system.router.tokenizers["anchor"].source
    examples = plan.step(plan.state_at(0)).sub_batches(Budget())[0].examples()
    sources, targets = (
        [codec.decode(getattr(each, side)) for each in examples] for side in ("source", "target")
    )
    assert set(targets) <= set(found.train[0].table.columns["de"])
    assert sum(map(str.__ne__, sources, targets)) > len(examples) / 2


def test_a_multi_way_corpus_is_tokenised_once_a_language(prepared, tmp_path):
    found = prepared({"models": NEW, "data": {"train": [sample("valid", "en", "de", "fr", "cs")]}})
    assert len(found.bins) == 12
    assert len(list((tmp_path / "store").glob("*/ids"))) == 4
    assert len({bin_.slices[0].source for bin_ in found.bins}) == 4


def test_a_route_of_data_routes_gets_bins_of_its_own(prepared):
    models = {name: {"new": TINY, "languages": ["en", "de"]} for name in ("anchor", "second")}
    data = {"train": [sample("valid", "en", "de")], "directions": "en:de", "routes": "second:anchor"}
    found = prepared({"models": models, "data": data})
    assert [(str(bin_.route), len(bin_)) for bin_ in found.bins] == [
        ("anchor:anchor", 60),
        ("second:anchor", 60),
    ]
