import random

import pytest

from benchmarks.alignment import made
from couple.alignment.sentences import align_documents
from couple.alignment.terms import terms_of
from tests.couple.alignment.texts import rows


def links(pairs):
    return {(tuple(pair.first), tuple(pair.second)) for pair in pairs}


def test_merged_split_and_missing_sentences_are_found():
    firsts, seconds, true = made(rows(200), seed=1)
    assert {(len(one), len(other)) for one, other in true} >= {(1, 2), (2, 1), (1, 0), (0, 1)}
    [pairs] = align_documents([(firsts, seconds)])
    assert len(links(pairs) ^ set(filter(all, true))) <= 6


@pytest.mark.parametrize("reverse", [False, True])
def test_a_missing_chapter_that_is_wider_than_the_band_is_crossed(reverse):
    firsts, seconds = zip(*rows(700), strict=True)
    kept = [*range(100), *range(500, 700)]
    documents, true = (
        (firsts, [seconds[row] for row in kept]),
        {((row,), (at,)) for at, row in enumerate(kept)},
    )
    step = -1 if reverse else 1
    [pairs] = align_documents([documents[::step]])
    assert len({link[::step] for link in links(pairs)} ^ true) <= 4


def test_among_several_documents_the_unrelated_and_the_empty_get_no_pairs():
    one, two, three, four = (list(zip(*rows(40, seed), strict=True)) for seed in range(4))
    found = align_documents([one, (two[0], four[1]), ([], two[1]), three])
    assert [len(pairs) for pairs in found] == [40, 0, 0, 40]
    assert all(pair.first == pair.second for pair in found[3])


def test_a_machines_translations_pair_what_lengths_cannot():
    firsts, seconds = zip(*rows(8, names=False), strict=True)
    firsts, hints = [text[:20] for text in firsts], seconds
    seconds = [text[:20] for text in seconds[:3] + seconds[4:]]
    true = {((row,), (row - (row > 3),)) for row in range(8) if row != 3}
    assert links(align_documents([(firsts, seconds)])[0]) != true
    assert links(align_documents([(firsts, seconds)], [hint[:20] for hint in hints])[0]) == true


@pytest.mark.parametrize("seed", range(30))
def test_any_texts_give_pairs_that_are_in_order_and_in_range(seed):
    chance = random.Random(seed)
    texts = ["…", "1", "a", "同じ文", "Aa 12 bb?", "x " * 300, *(text for row in rows(3) for text in row)]
    documents = [
        tuple(chance.choices(texts, k=chance.choice([0, 1, 2, 9])) for _ in "ab") for _ in range(seed % 3 + 1)
    ]
    for both, pairs in zip(documents, align_documents(documents), strict=True):
        for at in (0, 1):
            places = [place for pair in pairs for place in pair[at]]
            assert places == sorted(set(places) & set(range(len(both[at]))))
        assert all(0.5 < pair.chance <= 1 for pair in pairs)


def test_names_and_numbers_are_the_same_terms_in_any_spelling():
    assert terms_of("eJohannesburg ٢٠٢١ Café 北京") == ["e", "johan", "2021", "cafe", "北", "京"]
