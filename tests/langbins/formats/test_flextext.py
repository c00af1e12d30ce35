from xml.sax.saxutils import escape

import pytest
from hypothesis import given

from langbins.errors import InputError
from tests.reading import as_rows, pairs, rows, seeded, skips, write


def item(kind, tag, text):
    return f'<item type="{kind}" lang="{tag}">{escape(text)}</item>'


def text(*phrases, tag="phrase"):
    body = "".join(f"<{tag}>{phrase}</{tag}>\n" for phrase in phrases)
    inner = f"<paragraphs><paragraph><phrases>{body}</phrases></paragraph></paragraphs>"
    inner = item("title", "en", "A title") + inner
    return f'<document version="2"><interlinear-text>{inner}</interlinear-text></document>'


@seeded
@given(pairs("\r\x0c"))
def test_texts_come_back(tmp_path_factory, table):
    content = text(
        *(item("txt", "et", et) + item("lit", "en", "no") + item("gls", "en", en) for en, et in table)
    )
    path = write(tmp_path_factory.getbasetemp() / "a.flextext", content)
    assert rows(path) == as_rows((en.strip(), et.strip()) for en, et in table)


@pytest.mark.parametrize("tag", ["phrase", "word"])
def test_a_phrase_without_its_text_is_made_of_its_words(tmp_path, tag):
    gloss = item("gls", "en", "no") + f"<morphemes><morph>{item('txt', 'et', '-no')}</morph></morphemes>"
    tokens = ["Ta", "ütles", ":", '"', "Oota", '!"', "(", "kaks", ")", "."]
    words = "".join(
        f"<word>{item('txt', 'et', token) + gloss if token.isalpha() else item('punct', 'et', token)}</word>"
        for token in tokens
    )
    content = text(f"<words>{words}</words>{item('gls', 'en', 'Wait')}", item("txt", "et", "Üksi"), tag=tag)
    path = write(tmp_path / "a.xml", content)
    assert rows(path) == as_rows([("Wait", 'Ta ütles: "Oota!" (kaks).')])
    assert skips(path) == [("untranslated", 2)]


def test_the_spelling_goes_before_the_transcription_and_two_spellings_are_listed(tmp_path):
    phrase = (
        item("txt", "qaa-fonipa-x-abc", "tɛrɛ") + item("txt", "qaa-x-abc", "tere") + item("gls", "en", "hi")
    )
    path = write(tmp_path / "a.flextext", text(phrase))
    assert rows(path) == [{"qaa": "tere", "en": "hi"}]
    assert rows(path, languages=["en", "et"]) == as_rows([("hi", "tere")])
    write(path, text(phrase + item("txt", "qaa-x-old", "terre")))
    with pytest.raises(InputError, match=r"(?s)are all in qaa.*'qaa-x-old': 1, such as 'terre'"):
        rows(path)
    assert rows(path, columns={"qaa-x-old": "et", "en": "en"}) == as_rows([("hi", "terre")])
