import random

from couple.alignment import suspects
from couple.alignment.suspects import find_suspects
from tests.couple.alignment.texts import FIRST, SECOND, THIRD, rows, slipped


def found_in(pairs):
    return {one.row: one for one in find_suspects(*zip(*pairs, strict=True))}


def test_clean_rows_are_left_alone_even_when_repeated_or_incomplete():
    clean = rows(200)
    assert found_in([*clean, *[clean[0]] * 5, ("", "bebe"), ("Ok.", "Ok."), ("pata", "")]) == {}


def test_each_fault_is_named_and_only_true_pairs_are_left():
    clean, foreign = rows(300), rows(300, second=THIRD)
    spoiled, kinds = slipped(clean, 100, 200), dict.fromkeys(range(100, 200), "slipped")
    for row in range(5, 95, 6):
        first, second = clean[row]
        kinds |= {
            row: "swapped",
            row + 2: "untranslated",
            row + 200: "wrong language",
            row + 203: "misaligned",
        }
        spoiled[row], spoiled[row + 2] = (second, first), (clean[row + 2][0],) * 2
        spoiled[row + 200], spoiled[row + 203] = foreign[row + 200], (clean[row + 203][0], rows(1, row)[0][1])
    found = found_in(spoiled)
    assert len({(row, one.reason) for row, one in found.items()} ^ kinds.items()) <= 4
    assert {one.since for one in found.values()} == {None, 100}
    after = [
        found[row].mended if row in found and found[row].is_sure else pair for row, pair in enumerate(spoiled)
    ]
    assert len(set(filter(None, after)) - set(clean)) <= 6
    assert len(set(after) & set(clean)) >= 300 - 45 - 3


def test_a_slip_of_nearly_everything_is_one_slip_across_the_parts(monkeypatch):
    monkeypatch.setattr(suspects, "_PART_ROWS", 100)
    clean = rows(200)
    found = found_in([("", ""), *slipped(clean, 3, 200)])
    assert list(found) == list(range(4, 201)) and {one.since for one in found.values()} == {4}
    mended = [one.mended for one in found.values() if one.mended]
    assert len(mended) >= 194 and set(mended) <= set(clean)


def test_a_large_block_with_exchanged_columns_is_swapped_back():
    clean = rows(200)
    found = found_in([pair[::-1] for pair in clean[:80]] + clean[80:])
    assert [(row, one.mended) for row, one in found.items()] == list(enumerate(clean[:80]))


def test_where_nearly_all_seems_wrong_it_is_listed_and_kept():
    found = find_suspects([first for first, _ in rows(200)], [second for _, second in rows(200, 1)])
    assert len(found) > 150 and not any(one.is_sure for one in found)


def test_rows_that_give_no_evidence_are_never_changed():
    chance = random.Random(0)
    firsts, seconds = map(list, zip(*rows(200, names=False), strict=True))
    # As in a very free translation: the lengths agree, and no word does.
    seconds = [" ".join(chance.choice(seconds).split()[1:] * 9)[: len(text)] for text in firsts]
    assert not any(one.is_sure for one in find_suspects(firsts, seconds))


def test_copies_are_no_fault_between_close_varieties():
    firsts = [first for first, _ in rows(100)]
    seconds = [text.replace("a ", "ah ", 1) if row % 2 else text for row, text in enumerate(firsts)]
    assert not any(one.is_sure for one in find_suspects(firsts, seconds))


def test_a_dialect_in_a_tenth_of_the_rows_is_kept():
    pairs = [
        (one, other.replace("õ", "ü") if row % 10 == 0 else other)
        for row, (one, other) in enumerate(rows(300))
    ]
    assert not any(one.is_sure for one in found_in(pairs).values())


def test_a_second_script_in_a_third_of_the_rows_is_listed_and_kept():
    pairs, cyrillic = rows(200), str.maketrans("bdgrsveoõ", "бдгрсвеоы")
    pairs[140:] = [(one, other.lower().translate(cyrillic)) for one, other in pairs[140:]]
    found = found_in(pairs)
    assert len(found) > 30 and not any(one.is_sure for one in found.values())


def test_phrases_are_not_set_aside_for_their_lengths():
    pairs = rows(200, names=False)
    # Idioms: each word has another translation elsewhere, and the lengths are far apart.
    idioms = [(f"{FIRST[at].title()}.", " ".join(SECOND[at + 1 : at + 5]).title()) for at in range(8)]
    found = found_in(pairs[:100] + idioms + pairs[100:])
    assert found and not any(one.is_sure for one in found.values())


def test_too_few_rows_are_not_judged():
    assert found_in(slipped(rows(30), 5, 25)) == {}
