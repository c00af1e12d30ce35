import pytest

from couple.server.languages import Languages, name, native_name
from langbins.directions import Direction
from langbins.errors import InputError

TARGETS = ["zh", "zh-Hant", "pt", "pt-BR", "nb", "liv", "en"]
LANGUAGES = Languages([*(Direction("en", target) for target in TARGETS), Direction("liv", "en")])


@pytest.mark.parametrize(
    ("spelling", "code"),
    [
        *[("zh-Hans", "zh"), ("zh_Hant", "zh-Hant"), ("zt", "zh-Hant"), ("pb", "pt-BR"), ("pt_br", "pt-BR")],
        *[("pt-PT", "pt"), ("nb-NO", "nb"), ("LIV", "liv"), ("liv_Latn", "liv"), ("Livonian", "liv")],
    ],
)
def test_clients_spell_languages_in_many_ways(spelling, code):
    assert LANGUAGES.direction("en-GB", spelling) == ("en", code)


def test_the_listing_holds_written_languages_too_and_no_denoising():
    languages = Languages([Direction("en", "liv"), Direction("en", "en")])
    assert languages.listing() == [
        {"code": "en", "name": "English", "targets": ["liv"]},
        {"code": "liv", "name": "Livonian", "targets": []},
    ]
    with pytest.raises(InputError, match="no two languages"):
        Languages([Direction("en", "en")])


def test_the_listing_has_the_usual_code_beside_a_models_own():
    languages = Languages([Direction("en", "pbt"), Direction("quy", "en"), Direction("en", "fuv")])
    listed = {each["code"]: each["targets"] for each in languages.listing()}
    assert listed == {"en": ["fuv", "ff", "pbt", "ps"], "quy": ["en"], "qu": ["en"]} | {
        code: [] for code in ("fuv", "ff", "pbt", "ps")
    }
    assert languages.direction("en", "ps") == ("en", "pbt")
    both = Languages([Direction("pbt", "ps")])
    assert [each["code"] for each in both.listing()] == ["pbt", "ps"]


def test_an_unserved_pair_is_named_in_libretranslates_words():
    with pytest.raises(InputError) as error:
        LANGUAGES.direction("liv", "pt")
    assert str(error.value) == "Portuguese (pt) is not available as a target language from Livonian (liv)"


def test_names_tell_the_codes_of_one_language_apart():
    assert len({name(code) for code in TARGETS}) == len(TARGETS)
    assert (name("pt-BR"), native_name("de"), native_name("sr-Latn")) == ("Portuguese (BR)", "Deutsch", None)
