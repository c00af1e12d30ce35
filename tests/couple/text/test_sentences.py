import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from couple.text.sentences import join, split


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
        ("fr", ["J’ai vu M. Roy.", "Mme. Roy et le Dr. Paz vont à St. Malo."]),
        ("en", ["It is approx. 5 km.", "So said I.", "It costs 9 euros incl. VAT."]),
        ("en", ["It rained.", "20 people came.", "It was 20 °C.", "Nobody left."]),
        ("en", ["1. Call the dog.", "2. Feed it."]),
        ("es", ["Son aprox. 5 horas.", "Aprox. 5."]),
        ("et", ["Vt. lk. 5 alt.", "Prof. Kask tuli."]),
        ("ru", ["Ок. 5 км.", "Это А. С. Пушкин."]),
        ("vro", ["Ma näi J. Kuuskõ.", "Tä om u. 30 aastat vana."]),
        ("km", ["ខ្ញុំទៅផ្សារ។", "គាត់ទិញត្រី សាច់ ។ល។ នៅផ្សារ ៕", "គាត់ថា «ខ្ញុំទៅ។» ហើយចេញ។"]),
        ("bo", ["ང་ཁྲོམ་ལ་འགྲོ།", "ཁོ་ནང་ལ་འདུག། །", "ཡིན།"]),
        ("dz", ["ང་འགྱོ་དོ།", "ཁོ་སྡོད་དོ༎"]),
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


@settings(derandomize=True, deadline=None)
@given(
    st.lists(TRICKY | st.characters(codec="utf-8")).map("".join),
    st.sampled_from(["en", "de", "zh", "el", "ru", "qaa"]),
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
