import math

import pytest

from couple.translate.faults import Fault, FaultKind, confidence
from couple.translate.jobs import Hypothesis
from tests.couple.translate.scripted import faults_in, translated


@pytest.mark.parametrize(
    ("source", "output", "faults"),
    [
        ("The dog sleeps.", "", ["EMPTY"]),
        ("The dog sleeps.", "...", ["EMPTY"]),
        ("The dog sleeps.", "the dog sleeps", ["COPY"]),
        ("New York", "New York", []),
        ("The dog sleeps.", "Der Hund Hund Hund Hund", ["LOOP"]),
        ("The dog sleeps.", "Er ist im Haus, im Haus, im Haus.", ["LOOP"]),
        ("The dog sleeps.", "狗在在在在睡觉", ["LOOP"]),
        ("The dog sleeps.", "Der Hundndndndndndndndnd", ["LOOP"]),
        ("The dog sleeps.", "Ntša e e e robetse", ["LOOP"]),
        ("No, no, no!", "Nein nein nein", []),
        ("No no no no!", "Nein nein nein nein!", []),
        ("Those who sleep", "Die, die die Nacht verschlafen", []),
        ("It costs 1,000.50 now", "Es kostet 1 000,50", []),
        ("It costs 12,000", "Es kostet 12000", []),
        ("On 03/12/2020 at 5:30", "Am 12.3.2020 um 5.30 Uhr", []),
        ("I have 25", "عندي ٢٥", []),
        ("I have 25", "Ich habe 52", ["NUMBER", "INVENTED"]),
        ("It is 3.5", "Es ist 35", ["NUMBER", "INVENTED"]),
        ("Take 2 of the 2", "Nimm 2 davon", ["NUMBER"]),
        ("Take %1$s", "Nimm X1", []),
    ],
)
def test_what_a_translation_is_warned_of(source, output, faults):
    assert faults_in(translated(source, lambda _: output, mend=False)) == faults


def test_confidence_is_the_probability_of_five_bytes_and_faults_lower_it():
    halves = [Hypothesis("ab cd", math.log(0.5)), Hypothesis("äöü ab cd", 3 * math.log(0.5))]
    assert confidence(halves, []) == pytest.approx(0.5 ** (4 * 5 / 17), abs=1e-4)
    assert confidence(halves, [Fault(FaultKind.COPY)]) < confidence(halves, []) / 2
    assert confidence([], []) == 1
