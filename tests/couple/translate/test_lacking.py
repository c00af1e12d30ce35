import pytest
from transformers import AutoTokenizer

from couple.translate.glossary import Glossary
from couple.translate.lacking import Lacking
from couple.vocab import Codec
from tests import tiny
from tests.couple.translate.scripted import faults_in, translated

RARE = set("≥×¥µřŁłź☐♪™→²")


def without_rare(text):
    return "".join(each for each in text if each not in RARE)


@pytest.mark.parametrize("lacking", [Lacking(RARE), Lacking((), RARE)], ids=["source", "target"])
@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("It must be ≥ 60 °C.", "It must be X1 °C."),
        ("It is 3 × 4 m and costs ¥3000.", "It is X1 m and costs X2."),
        ("A gap of 11 µm on 10 m².", "A gap of 11 X1 on 10 X2."),
        ("Łódź has <b>Mr Dvořák</b> too.", "X1 has Mr X2 too."),
        ("☐ I agree.", "I agree."),
        ("<i>♪ We sing ♪</i>", "We sing"),
        ("Open Acme™ at File → Open.", "Open Acme at File X1 Open."),
    ],
)
def test_signs_names_and_units_come_through(lacking, text, shown):
    asked = []
    draft = translated(text, without_rare, asked=asked, lacking=lacking)
    assert (draft.texts, asked[0]) == ([text], shown)
    assert set(faults_in(draft)) <= {"COPY"}
    assert not RARE & set(draft.read)


@pytest.mark.parametrize(
    ("source", "text", "unwritable"),
    [
        ("de", "Die Bäume blühen.", "äü"),
        ("cs", "Řeka teče do Německa.", "Řčě"),
        ("ru", "Иван живёт в Москве.", "ИванживётМоскве"),
        ("zh", "我有3本书（新的）。", "我有本书新的。（）"),
        ("liv", "Ȭdõg um knaš.", "Ȭõš"),
    ],
)
def test_the_sources_own_letters_are_translated_though_the_target_lacks_them(source, text, unwritable):
    asked = []
    translated(text, str, asked=asked, source=source, lacking=Lacking((), set(unwritable)))
    assert asked == [text]


def test_an_ordinary_word_that_cannot_be_read_is_kept_and_counted():
    draft = translated("the dog sees řeka", lacking=Lacking(RARE))
    assert draft.texts == ["der Hund sieht řeka"]
    assert "ř" in draft.read


def test_a_glossary_still_translates_such_a_word():
    draft = translated("the dog sees Łódź", lacking=Lacking(RARE), glossary=Glossary([("Łódź", "Lodsch")]))
    assert draft.texts == ["der Hund sieht Lodsch"]


def test_a_sign_that_the_tokenizer_folds_counts_as_lacking():
    codec = Codec(AutoTokenizer.from_pretrained(tiny.folder("m2m100")))
    assert set(Lacking.of(codec, codec, ["the ² ☃"]).unreadable) == set("²☃")


def test_a_name_is_transliterated_by_a_model_that_writes_only_its_capital():
    asked = []
    translated("kwa Windhoek", str, asked=asked, source="qaa", lacking=Lacking((), set("kwaindhoe")))
    assert asked == ["kwa Windhoek"]
