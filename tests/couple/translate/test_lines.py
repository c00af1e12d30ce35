"""Spans and layout, through models that behave well and badly."""

import random
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from lxml import etree

from couple.text import sentences
from langbins.store.cleaning import normalise
from tests.couple.translate.scripted import faults_in, translated


def test_the_model_sees_stand_ins_and_no_marks():
    asked = []
    draft = translated("The <b>old dog</b> sees %(name)s 😀 at https://example.org/?lang=en.", asked=asked)
    assert asked == ["The old dog sees X1 at X2.", "old dog"]
    assert draft.texts == ["der <b>alte Hund</b> sieht %(name)s 😀 at https://example.org/?lang=en."]
    assert not draft.faults


def test_tags_follow_their_words_to_another_place():
    model = {
        "The man has bought the red house.": "Das rote Haus hat der Mann gekauft.",
        "The man": "Der Mann",
        "the red house": "das rote Haus",
        "red": "rot",
    }
    draft = translated('<i>The man</i> has bought <a href="x">the <b>red</b> house</a>.', model)
    assert draft.texts == ['<a href="x">Das <b>rote</b> Haus</a> hat <i>der Mann</i> gekauft.']


def test_of_two_equal_words_a_tag_takes_the_one_at_its_place():
    assert translated("a dog sees a <b>dog</b>").texts == ["ein Hund sieht ein <b>Hund</b>"]
    assert translated("a <b>dog</b> sees a dog").texts == ["ein <b>Hund</b> sieht ein Hund"]


def test_tags_in_a_script_without_spaces():
    model = {"I see the red door.": "我看见红色的门。", "red": "红色", "Go to X1 now.": "现在去X1吧。"}
    draft = translated("I see the <b>red</b> door. Go to https://example.org now.", model, target="zh")
    assert draft.texts == ["我看见<b>红色</b>的门。现在去https://example.org 吧。"]


def test_a_tag_whose_words_are_not_found_is_placed_by_position_and_said():
    draft = translated("one <b>two</b> three", {"one two three": "uno dos tres", "two": "par"})
    assert (draft.texts, faults_in(draft)) == (["uno <b>dos</b> tres"], ["TAG"])


@pytest.mark.parametrize(
    "text",
    [
        "<g1>The dog sleeps. The cat</g1> eats <i>fish.</i> <b>So</b> it is.",
        "<p>Save &amp; quit</p> <p>Width: %dpx, item%s<br/>done</p>",
        '<b>"Quoted,"</b> he said (<i>softly</i>) 😀. <i class="icon"></i> Home',
        "🎉 Run `git  status`, then <b>%s</b>: %s",
        "Un<b>believ</b>able, <b>a</b><i>b</i> H<sub>2</sub>O",
        "You have {n, plural, offset:1 =0 {no <b>files</b>} one {# file} other {# files of {who}}} left.",
        "<b>" * 200 + "deep down" + "</b>" * 200,
    ],
)
def test_a_model_that_copies_gives_the_text_back(text):
    assert translated(text, str).texts == [text]


def test_the_messages_of_an_icu_plural_are_translated_and_its_keywords_are_not():
    asked = []
    draft = translated("the cat sees {a, plural, one {# dog} other {# red dog}}", asked=asked)
    assert draft.texts == ["der Katze sieht {a, plural, one {# Hund} other {# rote Hund}}"]
    assert asked == ["X1 dog", "X1 red dog", "the cat sees X1"]


def test_a_stand_in_is_never_a_word_that_the_text_has():
    asked = []
    assert translated("the X1 sees {0}", asked=asked).texts == ["der X1 sieht {0}"]
    assert asked == ["the X1 sees X2"]


def test_a_later_hypothesis_that_keeps_the_placeholder_wins():
    draft = translated("Hi {0}!", {"Hi X1!": ["Hallo!", "Hallo X1!"]}, alternatives=1)
    assert (draft.texts, draft.faults) == (["Hallo {0}!"], [])


def test_a_number_is_the_second_try():
    draft = translated("Hi {0}!", {"Hi X1!": "Привет, икс!", "Hi 37!": "Привет, ٣٧!"})
    assert (draft.texts, draft.faults) == (["Привет, {0}!"], [])


@pytest.mark.parametrize(
    ("written", "repaired"),
    [
        ("X1 sieht, dann.", "{a} sieht {b}, dann."),
        ("X1 sieht X2, dann X2.", "{a} sieht {b}, dann."),
        ("X1 sieht X1, dann.", "{a} sieht {b}, dann."),
        ("X1 sieht X7, dann.", "{a} sieht {b}, dann."),
        ("Er sieht, dann.", "{a} Er sieht {b}, dann."),
    ],
)
def test_a_lost_or_doubled_placeholder_is_repaired_and_counted(written, repaired):
    draft = translated("{a} sees {b}, then.", lambda _: written)
    assert (draft.texts, faults_in(draft)) == ([repaired], ["REPAIRED"])


def test_a_vocabulary_without_stand_ins_is_shown_none():
    asked = []
    draft = translated("the dog sees %s.", asked=asked, stand_ins=False)
    assert (asked, draft.texts) == (["the dog sees."], ["der Hund sieht %s."])


def test_numbered_placeholders_may_change_places_and_others_may_not():
    model = {"X1 has X2": "X2 gehört X1"}
    assert translated("%1$s has %2$d", model).texts == ["%2$d gehört %1$s"]
    draft = translated("%s has %d", model)
    assert (draft.texts, faults_in(draft)) == (["%s gehört %d"], ["REORDERED"])


def test_a_product_that_the_model_writes_is_no_stand_in():
    assert translated("{0} is 2 by 3", lambda _: "X1 ist 2 x 3").texts == ["{0} ist 2 x 3"]


@pytest.mark.slow
def test_an_endless_sentence_with_spans_goes_in_pieces():
    asked, text = (
        [],
        " ".join(["<i>the <b>dog</b> sees {0} and"] * 10 + ["<u>a</u> %s cat"] * 200) + "</i>" * 10,
    )
    draft = translated(text, str, asked=asked)
    assert (draft.texts, faults_in(draft)[0]) == ([text], "TOO_LONG")
    assert max(len(each.split()) for each in asked) < 400


def test_no_word_runs_into_an_address():
    assert translated("the www.example.org page", lambda _: "die X1-Seite").texts == [
        "die www.example.org -Seite"
    ]


@pytest.mark.parametrize("text", ["00:01:02,000 --> 00:01:04,000", "17", "***", "<b>%s</b> 😀", "{0}: {1}"])
def test_a_text_without_letters_is_not_sent(text):
    assert translated(text, {}).texts == [text]


def test_without_protection_the_model_sees_the_line():
    asked = []
    translated("the <b>%s</b> 😀", asked=asked, protect=False)
    assert asked == ["the <b>%s</b> 😀"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("  the dog\r\n\r\n\ta cat \n", "  der Hund\r\n\r\n\tein Katze \n"),
        ("dog\ncat\u2028<b>red\nold</b>", "Hund\nKatze\u2028<b>rote\nalte</b>"),
        (" \n", " \n"),
    ],
)
def test_layout_is_kept_on_request(text, kept):
    assert translated(text, keep_layout=True).texts == [kept]
    assert translated(text).texts == [" ".join(kept.split())]


def test_a_wrapped_sentence_is_translated_whole():
    asked = []
    draft = translated("the old red dog sees the old red\n  cat.", asked=asked, keep_layout=True)
    assert asked == ["the old red dog sees the old red cat."]
    assert draft.texts == ["der alte rote Hund sieht der alte rote\n  Katze."]


PLAIN = st.sampled_from(
    [*".?!。,\"'()-\u200c\xa0\n1", "e\u0301", ". ", " ", "Word", "word", "Dr", "3.5", "中", "ក។"]
)


@settings(deadline=None, derandomize=True)
@given(st.lists(PLAIN).map("".join))
@pytest.mark.slow
def test_a_line_without_spans_reaches_the_model_as_its_sentences(text):
    asked = []
    translated(text, str, asked=asked)
    assert asked == (sentences.split(normalise(text), "en") if any(map(str.isalpha, text)) else [])


SINGLES = ["%s", "%d", "{a}", "<x/>", "😀", "`c`", " https://example.org/u ", "<br/>"]
MARKED = st.recursive(
    st.sampled_from([*SINGLES, "dog ", "cat", " ", ". The ", ", ", "\n", "red "]),
    lambda inner: (
        st.lists(inner, max_size=5).map("".join)
        | st.tuples(st.sampled_from("biu"), inner).map(lambda tag: f"<{tag[0]}>{tag[1]}</{tag[0]}>")
    ),
    max_leaves=14,
)


@settings(max_examples=150, deadline=None, derandomize=True)
@example("<b><br/>dog </b> <i>%s. The </i>", 0, False)
@given(st.lists(MARKED, max_size=4).map(" ".join), st.integers(0, 99), st.booleans())
@pytest.mark.slow
def test_whatever_a_model_writes_each_span_comes_out_once_and_tags_nest(text, seed, keep_layout):
    chance = random.Random(seed)

    def model(source):
        words = [*source.split(), "X1", "X2", "37", "Wort", ","]
        return [" ".join(chance.choices(words, k=chance.randrange(9))) for _ in range(2)]

    for output in translated(text, model, keep_layout=keep_layout, alternatives=1).texts:
        tags = [f"<{end}{name}>" for name in "biu" for end in ("", "/")]
        for span in [*map(str.strip, SINGLES), *tags, *["\n"] * keep_layout]:
            assert output.count(span) == text.count(span)
        assert re.findall("%[sd]", output) == re.findall("%[sd]", text)
        etree.fromstring(f"<p>{output}</p>")


@pytest.mark.parametrize(
    ("text", "shown", "written", "target"),
    [
        ("THE DOG SEES %s, I SAY.", "The dog sees X1, I say.", "DER HUND SIEHT %s, I SAY.", "de"),
        ("<i>RED MP3!</i>", "Red MP3!", "<i>ROTE MP3!</i>", "de"),
        ("DOG SEES", "Dog sees", "HUND SİEHT", "tr"),
        ("NATO", "NATO", "NATO", "de"),
    ],
)
def test_capitals_are_translated_in_ordinary_case(text, shown, written, target):
    asked = []
    assert (translated(text, asked=asked, target=target).texts, asked) == ([written], [shown])


def test_a_subscript_stays_in_its_word_inside_a_compound():
    draft = translated("CO<sub>2</sub> level", {"CO2 level": "CO2-Ebene"})
    assert (draft.texts, draft.faults) == (["CO<sub>2</sub>-Ebene"], [])


def test_hundreds_of_plurals_in_a_row_or_in_each_other_are_no_error():
    row = "{n, plural, other {# dog}} " * 400 + "cat"
    assert translated(row).texts[0].count("{n, plural, other {# Hund}}") == 400
    nested = "{n, select, other {" * 400 + "dog" + "}}" * 400
    assert translated(nested, str).texts[0].replace(" ", "") == nested.replace(" ", "")


def test_a_footnotes_number_is_no_part_of_its_word():
    assert translated("the dog sees<sup>1</sup> a cat").texts == ["der Hund sieht<sup>1</sup> ein Katze"]
