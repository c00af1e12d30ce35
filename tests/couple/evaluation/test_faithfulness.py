import unicodedata

import pytest

from couple.evaluation.faithfulness import faithfulness, share, summary


@pytest.mark.parametrize(
    ("source", "output", "reference", "names", "numbers"),
    [
        ("The clinic in Windhoek.", "Kliniki kwa Windsor.", "Kliniki kwa Windhoek.", (0, 1), (0, 0)),
        ("Take 2 every 8 hours", "Tsaya ka diura tse 8", "Tsaya 2 ka diura tse 8", (0, 0), (1, 2)),
        ("It is 2.5 m", "Es sind 25 m", "Es sind 2.5 m", (0, 0), (0, 1)),
        ("It is 2.5 m", "Es sind 2,5 m", "Es sind 2,5 m", (0, 0), (0, 0)),
        ("A man, Jan, and Jan", "A Januar", "A Mann, Jan", (0, 1), (0, 0)),
        ("In Łódź", unicodedata.normalize("NFD", "W Łódź."), "W Łódź", (1, 1), (0, 0)),
        ("NASA has 30 of them", "NASA有30个", "NASA 有 30 个", (1, 1), (1, 1)),
    ],
)
def test_only_what_the_reference_keeps_has_to_be_kept(source, output, reference, names, numbers):
    found = faithfulness([source], [output], [reference])
    assert (tuple(found["names"].values()), tuple(found["numbers"].values())) == (names, numbers)


@pytest.mark.parametrize(
    ("output", "reference", "loops"),
    [
        ("so go go go", "so go", 1),
        ("a b c d a b c d a b c d e", "a", 1),
        ("ago go go", "go", 0),
        ("go go gone", "go", 0),
        ("no no no", "no no no", 0),
    ],
)
def test_a_loop_is_three_times_in_a_row(output, reference, loops):
    assert faithfulness([""], [output], [reference])["loops"] == loops


def test_a_share_hides_neither_a_loss_nor_that_there_was_nothing_to_keep():
    assert share({"kept": 999, "total": 1000}) == "99% of 1,000"
    assert (
        summary(faithfulness(["a 1"], ["b 1"], ["b 1"]), 1) == "numbers kept 100% of 1, loops in 0 of 1 lines"
    )
