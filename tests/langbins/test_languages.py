import pytest
from hypothesis import given, strategies

from langbins.errors import InputError
from langbins.languages import best_match, canonical, english_name, expected_script, near, parse
from tests.reading import seeded

SPELLINGS = {
    "en": ["en", "eng", "eng_Latn", "EN", " English ", "<2en>", "__en__", ">>eng<<", "en_XX"],
    "lv": ["lvs_Latn", "lav", "latviešu"],
    "ar": ["arb_Arab", "ar_AR"],
    "de": ["ger", "Deutsch", "German (de)"],
    "ko": ["kor_Hang"],
    "he": ["iw"],
    "tl": ["tgl_Latn", "Tagalog"],
    "zh": ["zho_Hans", "cmn", "Chinese (Simplified)"],
    "zh-Hant": ["zho_Hant", "Chinese (Traditional)"],
    "zh-TW": ["zh_tw", "zh-Hant-TW"],
    "sr": ["sr-Cyrl", "srp_Cyrl"],
    "sr-Latn": ["sr-latn", "sr@latin"],
    "en-US": ["EN-us", "en_US.UTF-8", "English (United States)"],
    "es-419": ["es_419"],
    "ca-valencia": ["ca@valencia"],
    "qaa": ["qaa", "qaa_Latn"],
    "qab-Cyrl": ["qab_Cyrl"],
    "liv": ["Livonian", "liv_Latn"],
    "vro": ["Võro", "Vo\u0303ro", "Voro"],
    "myv": ["Erzya", "myv_Cyrl"],
    "mrj": ["Hill Mari"],
    "mak": ["Makassarese"],
    "bbc": ["toba_batak"],
}


@pytest.fixture(scope="module")
def model_tags():
    from transformers.models.m2m_100 import tokenization_m2m_100
    from transformers.models.mbart50 import tokenization_mbart50
    from transformers.models.nllb import tokenization_nllb

    return {
        "nllb": tokenization_nllb.FAIRSEQ_LANGUAGE_CODES,
        "m2m100": [f"__{code}__" for code in tokenization_m2m_100.FAIRSEQ_LANGUAGE_CODES["m2m100"]],
        "mbart50": tokenization_mbart50.FAIRSEQ_LANGUAGE_CODES,
    }


@pytest.mark.parametrize("code", SPELLINGS)
def test_every_spelling_gives_the_shortest_code(code):
    assert {canonical(spelling) for spelling in [code, *SPELLINGS[code]]} == {code}


@pytest.mark.parametrize(
    "token", ["", "<s>", "<pad>", "<unk>", "<extra_id_0>", "▁the", "und", "xx", "en-Abcd"]
)
def test_other_tokens_are_not_languages(token):
    assert parse(token) is None


@pytest.mark.parametrize(
    ("spelling", "hint"), [("Estonain", r"et \(Estonian\)"), ("Ndebele", "nr .*nd |nd .*nr ")]
)
def test_an_unknown_or_ambiguous_language_lists_the_near_ones(spelling, hint):
    with pytest.raises(InputError, match=hint):
        canonical(spelling)


@pytest.mark.parametrize(("family", "count"), [("nllb", 202), ("m2m100", 100), ("mbart50", 52)])
def test_no_two_tags_of_a_model_collapse(model_tags, family, count):
    codes = {canonical(tag) for tag in model_tags[family]}
    assert len(codes) == count
    assert all(canonical(code) == code and english_name(code) != code for code in codes)


def test_the_expected_script_is_that_of_the_nllb_tag(model_tags):
    scripts = {tag: expected_script(canonical(tag)) for tag in model_tags["nllb"]}
    assert {tag: script for tag, script in scripts.items() if script != tag[4:]} == {"kor_Hang": "Kore"}
    assert expected_script("qaa") is None


def test_nllb_serves_the_languages_of_the_older_models(model_tags):
    nllb = [canonical(tag) for tag in model_tags["nllb"]]
    older = {canonical(tag) for tag in model_tags["m2m100"] + model_tags["mbart50"]}
    assert {code for code in older if best_match(code, nllb) is None} == {"br", "fy"}


@pytest.mark.parametrize(
    ("language", "offered", "match"),
    [
        ("en-US", "en en-US", "en-US"),
        ("en-US", "en en-GB", "en"),
        ("de", "de-DE nl", "de-DE"),
        ("zh-CN", "zh zh-Hant", "zh"),
        ("zh-TW", "zh zh-Hant", "zh-Hant"),
        ("no", "nb nn", "nb"),
        ("nb", "no", "no"),
        ("fil", "tl", "tl"),
        ("zh-TW", "zh zh-CN", None),
        ("sr-Latn", "sr hr", None),
        ("vro", "et", None),
        ("et", "vro", None),
        ("nn", "no nb", None),
        ("mrj", "mhr chm", None),
        ("min", "ms id", None),
        ("qaa", "qab", None),
    ],
)
def test_best_match(language, offered, match):
    assert best_match(language, offered.split()) == match


def test_equal_matches_are_an_error():
    with pytest.raises(InputError, match="pt-BR, pt-PT"):
        best_match("pt", ["pt-PT", "es", "pt-BR"])


def test_near_puts_the_same_language_first():
    assert near("sr-Latn", ["en", "hr", "sr", "zh"]) == ["sr", "hr"]


def test_english_names():
    codes = ["de", "de-DE", "liv", "sr-Latn", "qaa"]
    assert list(map(english_name, codes)) == ["German", "German", "Livonian", "Serbian (Latin)", "qaa"]


@seeded
@given(
    strategies.text() | strategies.from_regex(r"[a-z]{2,3}(_(Latn|Cyrl|Hant))?(-[A-Z]{2})?", fullmatch=True)
)
@pytest.mark.slow
def test_a_canonical_code_is_its_own_canonical_form(spelling):
    code = parse(spelling)
    assert code is None or parse(code) == code
