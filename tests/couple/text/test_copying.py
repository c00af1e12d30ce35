import random
from collections import Counter

import pytest
import regex

from couple.text.copying import Labelled
from couple.text.names import script_of


@pytest.mark.parametrize(
    ("source", "translation", "read", "written"),
    [
        (
            "to Windhoek on 25 May",
            "kwa Windhoek ka 25 Mots",
            "to Z1 Windhoek on Z2 25 Z3 May",
            "kwa Z1 ka Z2 Mots",
        ),
        ("by Ramaphosa", "nguRamaphosa", "by Z1 Ramaphosa", "nguZ1"),
        ("uthe uRamaphosa", "said Ramaphosa", "uthe Z1 uRamaphosa", "said Y1"),
        ("an iPhone", "ein iPhone", "an Z1 iPhone", "ein Z1"),
        ("in Tallinn", "Tallinnas", "in Z1 Tallinn", "Z1as"),
        ("so The end", "There", "so Z1 The end", "There"),
        ("10 of 10", "100 or 10", "Z1 10 of Z1 10", "100 or Z1"),
        ("R2.5 for 1,000.5", "R2.5 1,000.5", "Z1 R2.5 for Z2 1,000.5", "Z1 Z2"),
        ("X1 drives a Z1 to Rome", "X1 Z1 Rome", "X1 drives a Z1 to Z2 Rome", "X1 Z1 Z2"),
        ("в Москве 5", "in Moscow 5", "в Москве Z1 5", "in Moscow Z1"),
    ],
)
def test_names_and_numbers_get_labels_on_both_sides(source, translation, read, written):
    labelled = Labelled.of(source, "Latn")
    assert (labelled.text, labelled.target(translation)) == (read, written)
    assert labelled.restored(written) == translation


def test_a_script_without_capitals_copies_only_numbers():
    assert Labelled.of("Anna is 5", script_of(Counter("अन्ना पाँच A"))).text == "Anna is Z1 5"
    assert script_of(Counter("Анна, NATO и мы")) == "Cyrl"


def test_a_label_that_no_word_has_is_left_out():
    labelled = Labelled.of("to Rome", "Latn")
    assert labelled.has_stray_label("Z1 Z2") and labelled.restored("Z1 Z2").strip() == "Rome"


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("kwa Northern Cape", "in the Northern Cape Cape.", "in the Northern Cape."),
        ("ya COVID-19", "of COVID-19 19, too", "of COVID-19, too"),
        ("ka 2.5", "by 2.5 2.5", "by 2.5"),
        ("kwa Bora Bora", "in Bora Bora", "in Bora Bora"),
        ("Anna o rile", "that that Anna Annas", "that that Anna Annas"),
        ("100 le 100,100", "100 and 100 100 100", "100 and 100 100 100"),
        ("2 le 2.5", "2 2.5", "2 2.5"),
    ],
)
def test_a_copied_word_stands_twice_only_where_the_source_has_it_so(source, translation, expected):
    assert Labelled.of(source, "Latn").undoubled(translation) == expected


def test_any_translation_comes_back_from_its_labels():
    chance = random.Random(0)
    parts = [
        "Anna",
        "uAnna",
        "Annas",
        "e",
        "Łódź",
        "É\u0301mile",
        "7",
        "7,5",
        "70",
        "X2",
        "-",
        ".",
        "(",
        "東京",
        "Мир",
    ]
    for _ in range(2000):
        source, translation = (
            "".join(chance.choice(parts) + chance.choice(["", " ", " "]) for _ in range(6)) for _ in "st"
        )
        labelled = Labelled.of(source, "Latn", chance.randint(1, 12))
        assert regex.sub(r"Z\d+ ", "", labelled.text) == source
        assert labelled.restored(labelled.target(translation)) == translation


def test_digits_after_a_label_do_not_change_its_number():
    labelled = Labelled.of("at 19:15, see Mark", "Latn")
    assert labelled.restored("ngo-Z1:15, Z2:4. Z1. 5") == "ngo-19:15, Mark:4. 19:15. 5"
