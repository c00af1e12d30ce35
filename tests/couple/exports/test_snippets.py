import random

import pytest

from couple.exports import snippets
from couple.text.copying import Labelled, word_pattern


def run(text, translation, capsys):
    """What a card's code gives the model, and what it prints of the model's output."""
    names = {"text": text, "translation": translation, "copyable": word_pattern("Latin")}
    exec(f"{snippets._LABEL}\n{snippets._RESTORE}", names)
    return names["labelled"], capsys.readouterr().out.removesuffix("\n")


@pytest.mark.parametrize(
    ("text", "labelled", "translation", "printed"),
    [
        ("at 19:15", "at Z1 19:15", "ka Z1:15", "ka 19:15"),
        ("a BMW Z1", "a Z2 BMW Z1", "Z2 Z1 e", "BMW Z1 e"),
        ("in Luke", "in Z1 Luke", "mo Z1.5 Z9", "mo Luke.5 "),
    ],
)
def test_a_cards_code_keeps_names_and_numbers(text, labelled, translation, printed, capsys):
    assert run(text, translation, capsys) == (labelled, printed)


def test_a_cards_code_labels_and_restores_as_couple_does(capsys):
    words = ["the", "Windhoek", "uRamaphosa", "19:15", "2", "3.5", "Z1", "Y2", "Z3", "Z2:15", "X1", "A4"]
    draw = random.Random(0)
    for _ in range(300):
        text, translation = (" ".join(draw.choices(words, k=draw.randrange(8))) for _ in range(2))
        source = Labelled.of(text, "Latin")
        assert run(text, translation, capsys) == (source.text, source.restored(translation)), text
