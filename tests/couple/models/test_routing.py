import pytest

import couple
from langbins.directions import Direction, Route
from langbins.errors import InputError
from tests.systems import batch_of, derived, fit, new, opened, pretrained, status_of, untrained

pytestmark = pytest.mark.slow


def source_text(system, direction, route=None):
    batch = batch_of(system, direction, [0], route)
    return system.models[batch.route.encoder].tokenizer.decode(batch.source[0])


def test_the_first_reader_encodes_and_the_first_writer_decodes():
    models = {"anchor": pretrained("t5"), "both": new("en", "cs", "de"), "late": new("cs", "liv")}
    router = untrained(models, "en:cs liv:de").router
    routes = [str(router.route_for(Direction(*way))) for way in [("en", "de"), ("cs", "en"), ("liv", "fr")]]
    assert routes == ["anchor:anchor", "both:both", "late:anchor"]
    with pytest.raises(InputError, match=r'No model reads "fi"\. They read: cs, de, en, liv\.'):
        router.route_for(Direction("fi", "en"))
    with pytest.raises(InputError, match='Did you mean "both"'):
        router.available_route(Direction("en", "de"), "anchor:bot")
    with pytest.raises(InputError, match="does not serve en:de"):
        router.available_route(Direction("en", "de"), "late:anchor")


def test_an_added_route_is_trained_and_can_be_picked(tmp_path):
    models = {"anchor": pretrained("nllb"), "own": new("de")}
    router = opened(fit(tmp_path / "run", models, "en:de", routes=["anchor:own"])).router
    direction = Direction("en", "de")
    assert router.available_route(direction) == Route("anchor", "anchor")
    assert [router.status(direction, Route("anchor", name)) for name in models] == ["pretrained", "trained"]


def test_a_route_with_a_part_that_never_got_a_gradient_is_unavailable(tmp_path):
    run = fit(tmp_path / "run", {"anchor": pretrained("nllb"), "liv": derived("liv")}, "en:liv")
    system = opened(run)
    expected = {"en:liv": "trained", "fi:liv": "zero-shot", "fi:de": "pretrained", "liv:en": "unavailable"}
    assert {direction: status_of(system, direction) for direction in expected} == expected
    with pytest.raises(InputError, match='"liv" was never trained to read liv'):
        couple.load(run).translate(["a"], "liv", "en")


def test_a_language_added_to_a_prompted_model_is_not_read_until_it_is_trained(tmp_path):
    system = opened(
        fit(tmp_path / "run", {"anchor": pretrained("t5", train="all", vocabulary="extend")}, "en:liv")
    )
    expected = {"en:liv": "trained", "en:fr": "pretrained", "liv:de": "unavailable"}
    assert {direction: status_of(system, direction) for direction in expected} == expected


def test_of_several_runs_the_one_that_learned_a_language_serves_it(tmp_path):
    models = {"anchor": pretrained("nllb"), "liv": derived("liv")}
    runs = [fit(tmp_path / str(place), models, way) for place, way in enumerate(["en:liv", "liv:en"])]
    assert opened(*runs).router.available_route(Direction("liv", "de")) == Route("liv-2", "anchor")


@pytest.mark.parametrize("family", ["t5", "madlad", "marian_multi"])
@pytest.mark.parametrize("added", [new("liv"), derived("liv")], ids=["new", "derive"])
def test_an_encoder_can_only_ask_for_the_targets_that_it_was_trained_on(tmp_path, family, added):
    run = fit(tmp_path / "run", {"anchor": pretrained(family), "liv": added}, "liv:de en:liv")
    system = opened(run)
    assert (status_of(system, "liv:de"), status_of(system, "liv:fr")) == ("trained", "unavailable")
    assert source_text(system, "liv:de") != source_text(system, "liv:fr")
    with pytest.raises(InputError, match=r'never learned to ask for fr\. Train on a corpus with "translate"'):
        couple.load(run).translate(["a"], "liv", "fr", route="liv:anchor")


def test_a_prompted_encoder_asks_for_its_first_language_unless_the_decoder_listens():
    models = {
        "anchor": pretrained("t5", writes=["fr", "de"]),
        "nllb": pretrained("nllb"),
        "opus": pretrained("marian_multi"),
    }
    system = untrained(models, "en:cs")
    assert source_text(system, "en:cs").startswith("translate English to French: The dog")
    assert source_text(system, "en:cs", "anchor:opus").startswith("translate English to Czech: The dog")
    assert source_text(system, "cs:de").startswith("ces_Latn translate Czech to German: Pes")


def test_zero_shot_routes_give_way_or_warn_while_nothing_ties_the_anchor(tmp_path, capsys):
    models = {"anchor": new("en"), "de": new("de"), "cs": new("cs")}
    for name, more, warned in [("loose", "", True), ("tied", " en:en", False)]:
        run = fit(tmp_path / name, models, "de:en en:cs" + more)
        capsys.readouterr()
        couple.load(run).translate([], "de", "cs")
        assert ("de:cs goes through English" in capsys.readouterr().err) == warned
        couple.load(run).translate([], "de", "cs", route="de:cs")
        assert ("nothing ties the anchor's encoder" in " ".join(capsys.readouterr().err.split())) == warned


@pytest.mark.parametrize("order", [iter, reversed])
def test_a_decoder_only_model_writes_for_another_and_reads_for_none(order):
    models = {"czech": new("cs"), "llama": pretrained("llama", languages=["en", "de"], train="lora")}
    router = untrained(dict(order(models.items())), "en:de cs:de").router
    routes = [router.route_for(Direction(source, "de")) for source in ("en", "cs")]
    assert [(str(route), router.source_as(route)) for route in routes] == [
        ("llama:llama", "text"),
        ("czech:llama", "prefix"),
    ]
    with pytest.raises(InputError, match='"llama" is decoder-only, so it has no states to give to "czech"'):
        router.route_for(Direction("en", "cs"))
