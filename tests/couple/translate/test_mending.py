import pytest

from couple.decoding.constraint import Constraint
from couple.text.names import Names, common_words, translated_stems
from couple.text.numbers import added_numbers, lost_numbers
from tests.couple.translate.scripted import faults_in, translated

LOOP = "Der Hund Hund Hund Hund Hund"


@pytest.mark.parametrize(
    ("source", "output", "language"),
    [
        ("Take 2 tablets", "Nimm zwei Tabletten", "de"),
        ("Take two tablets", "Nimm 2 Tabletten", "de"),
        ("The 21st time", "Das einundzwanzigste Mal", "de"),
        ("It is 2.5 km", "Es sind 2,5 km", "de"),
        ("2.5 million people", "2 500 000 Menschen", "de"),
        ("100,000 people", "10万人", "zh"),
        ("I have 3 dogs", "我有三只狗", "zh"),
        ("At 3 pm", "Um 15:00 Uhr", "de"),
        ("On 12/05/2020", "Am 12. Mai 2020", "de"),
        ("On May 12", "Am 12.5.", "de"),
        ("In the 1990s", "In den 90er Jahren", "de"),
        ("I have 25", "मेरे पास २५ हैं", "hi"),
    ],
)
def test_what_translators_rightly_do_to_a_number_is_no_fault(source, output, language):
    assert lost_numbers(source, output, language) == added_numbers(source, output, "en") == []


@pytest.mark.parametrize(
    ("source", "output", "lost", "added"),
    [
        ("Take 2 every 8 hours", "Nimm alle 8 Stunden", ["2"], []),
        ("Take 2 tablets", "Nimm drei Tabletten", ["2"], []),
        ("It costs 1,000", "Es kostet 10.000", ["1,000"], ["10.000"]),
        ("In 2020", "Im Jahr 20", ["2020"], ["20"]),
        ("At 3 am", "Um 15 Uhr", ["3"], ["15"]),
        ("On 12/05/2020", "Am 12.6.2020", ["05"], ["12.6.2020"]),
        ("Last year", "Im Jahr 2019", [], ["2019"]),
    ],
)
def test_wrong_numbers_are_found(source, output, lost, added):
    assert (lost_numbers(source, output, "de"), added_numbers(source, output, "en")) == (lost, added)


def test_a_route_that_carries_names_decodes_again_with_stand_ins_for_the_lost_ones():
    source = "Then Pavel Novotny sees Windhoek, not Tartu."
    model = {
        source: "Dann sieht Paul den Wind, nicht Tartu.",
        "Then X1 sees X2, not Tartu.": "Dann sieht X1 X2, nicht Tartu.",
    }
    carried, left = (translated(source, model, names=how) for how in ("carried", "found"))
    assert (carried.texts[0], faults_in(carried)) == ("Dann sieht Pavel Novotny Windhoek, nicht Tartu.", [])
    assert faults_in(left) == ["NAME", "NAME"]


def test_a_common_word_beside_a_lost_name_is_still_translated():
    model = {"We see Pavel Novotny.": "Wir sehen Paul.", "We see Pavel X1.": "Wir sehen Paul X1."}
    draft = translated("We see Pavel Novotny.", model, names="carried alone")
    assert (draft.texts, draft.faults) == (["Wir sehen Paul Novotny."], [])


def test_a_word_is_common_if_the_data_translates_it_more_often_than_it_copies_it():
    pairs = [
        ("On Monday, Ōtaki met Ingrid", "Ka Mosupologo, Otaki o kopane le Ingrid"),
        ("Ingrid is in Germany", "O kwa Jeremane"),
    ]
    is_common = common_words({"cup", "Brazil"}.__contains__, translated_stems(pairs))
    words = ["Mondays", "Germany", "Cup", "Ōtaki", "Ingrid", "Brazil", "Windhoek"]
    assert list(filter(is_common, words)) == words[:3]
    assert list(filter(common_words({"cup", "Brazil"}.__contains__, None), words)) == ["Cup", "Brazil"]


def test_a_sound_sentence_is_decoded_once():
    asked = []
    draft = translated("Take 2 tablets.", lambda _: ["Nimm zwei Tabletten.", "Nimm 2."], asked=asked)
    assert (draft.texts[0], asked) == ("Nimm zwei Tabletten.", ["Take 2 tablets."])


def test_a_sound_beam_is_preferred():
    asked = []
    beams = ["Nimm 5.", "Nimm 2 ab ab ab sofort.", "Nimm 2.", "Nimm doch 2."]
    assert translated("Take 2.", lambda _: beams, asked=asked).texts == ["Nimm 2."] and len(asked) == 1
    assert translated("Take 2.", lambda _: beams, mend=False).texts == ["Nimm 5."]


def test_a_lost_number_is_carried_past_the_model():
    model = {
        "Take 2 every 8 hours.": "Nimm 5 alle 8 Stunden.",
        "Take X1 every 8 hours.": "Nimm X1 alle 8 Stunden.",
    }
    draft = translated("Take 2 every 8 hours.", model)
    assert (draft.texts, draft.faults) == (["Nimm 2 alle 8 Stunden."], [])


def test_a_doubled_number_is_carried_and_stands_once():
    model = {"He is 33.": "Der 33 ist 33.", "He is X1.": ["Der X1 ist X1.", "Er ist X1."]}
    draft = translated("He is 33.", model)
    assert (draft.texts, draft.faults) == (["Er ist 33."], [])


def test_only_the_number_of_a_compound_is_carried():
    model = {"A 33-year-old has COVID-19.": "Er hat es.", "A X1-year-old has X2.": "Ein X1-Jähriger hat X2."}
    assert translated("A 33-year-old has COVID-19.", model).texts == ["Ein 33-Jähriger hat COVID-19."]


def test_a_word_around_placeholders_is_no_loop():
    draft = translated("Of the %d people", {"Of the X1 people": "Ba ba X1 ba ba"})
    assert (draft.texts, draft.faults) == (["Ba ba %d ba ba"], [])


def test_a_placeholder_joins_a_prefix_but_no_dash():
    assert translated("In %d, as %s", lambda _: "Ngo- X1 - X2").texts == ["Ngo-%d - %s"]


def test_a_number_that_the_model_never_writes_is_put_back_with_a_warning():
    draft = translated("Take 2 tablets.", lambda _: "Nimm Tabletten.")
    assert draft.texts[0].split().count("2") == 1 and faults_in(draft) == ["REPAIRED"]


def test_a_loop_and_then_an_invented_number_are_each_forbidden():
    def model(text):
        constraint = getattr(text, "constraint", None)
        if not constraint:
            return LOOP
        assert constraint.unrepeated == 3
        return "Der Hund schläft." if constraint.no_numbers else "Der Hund schläft 2019."

    draft = translated("The dog sleeps.", model)
    assert (draft.texts, draft.faults) == (["Der Hund schläft."], [])


def test_a_word_that_still_comes_three_times_may_repeat_no_pair():
    outputs = {0: LOOP, 3: "Der Hund Hund Hund", 2: "Der Hund"}
    draft = translated("The dog.", lambda text: outputs[getattr(text, "constraint", Constraint()).unrepeated])
    assert (draft.texts, draft.faults) == (["Der Hund"], [])


def test_a_worse_second_try_is_dropped():
    draft = translated("The dog sleeps.", lambda text: "" if hasattr(text, "constraint") else LOOP)
    assert (draft.texts, faults_in(draft)) == ([LOOP], ["LOOP"])


@pytest.mark.parametrize(
    ("output", "lost"),
    [
        ("Klinik in Windsor", ["Windhoek"]),
        ("Klinik eWindhoek", []),
        ("Klinik Windhoekis", []),
        ("Klinik in Vindhoek", []),
    ],
)
def test_a_lost_name_is_found_but_no_common_word(output, lost):
    names = Names("Latn", {"Minister"}.__contains__)
    assert list(names.lost("Yesterday the Minister opened a clinic in Windhoek", output)) == lost
