import pytest

from couple.server.detection import Detector
from couple.server.languages import Languages
from langbins.directions import Direction
from tests.serving import synthetic
from tests.shipping import lines


def share(detector, texts, language):
    return sum(detector(text)[0].language == language for text in texts) / len(texts)


@pytest.fixture(scope="module")
def detector(translator):
    return Detector(translator, Languages(translator.directions()))


@pytest.mark.parametrize("language", ["en", "de", "fr", "cs"])
def test_well_known_languages(detector, language):
    assert share(detector, lines(language, 100), language) >= 0.95


@pytest.mark.slow
def test_languages_that_no_stock_identifier_knows(small_languages):
    detector = Detector(small_languages, Languages(small_languages.directions()))
    for language in "en", "liv", "yi", "zgh":
        assert share(detector, synthetic("test", language), language) >= 0.9, language


@pytest.mark.slow
def test_languages_of_one_vocabulary_are_told_apart_without_english(small_languages):
    detector = Detector(small_languages, Languages([Direction("yi", "zgh"), Direction("zgh", "yi")]))
    for language in "yi", "zgh":
        assert share(detector, synthetic("test", language), language) >= 0.9, language


def test_a_language_that_is_not_served_gets_little_confidence(detector):
    assert (
        detector("Koira nukkuu pienessä talossa, ja lapset leikkivät ulkona puutarhassa.")[0].confidence < 5
    )


def test_markup_and_placeholders_are_no_evidence(detector):
    text = '<a title="the weather for the whole week">Der Hund</a> {number_of_things} https://a.example/this-is-the-thing'
    assert detector(text)[0].language == "de"
