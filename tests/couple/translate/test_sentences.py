import pytest
from hypothesis import given
from hypothesis import strategies as st

from couple.translate.sentences import join, split


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["Dr. Smith paid 3.50 dollars.", "Was it enough?", "It was!"]),
        ("en", ["1. Open the door.", "2. Close it."]),
        ("en", ["A shirt that says STOP! hangs on the wall."]),
        ("en", ["it rains.", "we stay in."]),
        ("de-CH", ["Sie wohnt z. B. im 2. Stock.", "Das war 1990.", "Er nicht."]),
        ("fr", ["Un club S.C.U.B.A. ouvre ici."]),
        ("hi", ["कुत्ता सोता है।", "बिल्ली खाती है।"]),
        ("ka", ["ძაღლს სძინავს.", "კატა ჭამს."]),
        ("zh-Hant", ["你好。", "今天好嗎？", "很好！"]),
        ("ja", ["犬が寝ている。", "猫もいる。"]),
        ("ja-Latn", ["Inu ga iru.", "Neko mo iru."]),
        ("vro", ["Pini maka.", "Kass süü."]),
        ("qaa", ["Mako tali.", "Suna pera?"]),
        ("x-mine", ["Mako tali.", "Suna pera?"]),
    ],
)
def test_split_undoes_join(language, sentences):
    assert split(join(sentences, language), language) == sentences


def test_only_chinese_and_japanese_join_without_a_space():
    joined = [join(["a.", "", "b."], language) for language in ("zh", "yue", "ja", "ko", "jam", "zh-Latn")]
    assert joined == 3 * ["a.b."] + 3 * ["a. b."]


@pytest.mark.parametrize("text", ["", " \t", "\n\n"])
def test_a_blank_has_no_sentences(text):
    assert split(text, "en") == []


TRICKY = st.sampled_from([*".?!。…\"'“”()[] \n\u2028\u200c\u0301😀İß1", ". ", "\n\n", "Word", "word", "Dr"])


@given(
    st.lists(TRICKY | st.characters()).map("".join), st.sampled_from(["en", "de", "zh", "el", "ru", "qaa"])
)
def test_only_whitespace_between_sentences_is_lost(text, language):
    for sentence in split(text, language):
        text = text.lstrip()
        assert sentence
        assert text.startswith(sentence)
        text = text.removeprefix(sentence)
    assert not text.strip()


@pytest.mark.parametrize("language", ["en", "de", "fr", "cs"])
def test_real_single_sentences_stay_whole(real_data, language):
    lines = (real_data / "multi30k" / f"test.{language}").read_text("utf-8").splitlines()
    assert [line for line in lines if len(split(line, language)) != 1] == []
