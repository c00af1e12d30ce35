"""Synthetic translations: two made-up languages that share only names and numbers."""

import random
from itertools import accumulate


def _words(consonants, vowels, seed):
    chance = random.Random(seed)
    syllables = [consonant + vowel for consonant in consonants for vowel in vowels]
    return ["".join(chance.choices(syllables, k=chance.randint(1, 4))) for _ in range(400)]


FIRST, SECOND, THIRD = _words("ptkmnl", "aiu", 1), _words("bdgrsv", "eoõ", 2), _words("fhjwzc", "yäa", 3)
_WEIGHTS = list(accumulate(1 / (rank + 3) for rank in range(400)))


def rows(count, seed=0, second=SECOND, names=True):
    """Distinct pairs, whose words correspond but for their order and a few that are dropped."""
    chance, made = random.Random(seed), []
    for _ in range(count):
        meanings = chance.choices(range(400), cum_weights=_WEIGHTS, k=chance.randint(7, 22))
        kept = [each for each in meanings if chance.random() > 0.1]
        kept[1:4] = kept[1:4][::-1]
        name = [chance.choice(FIRST).title(), str(chance.randrange(999))] * (chance.random() < 0.3 and names)
        sides = [FIRST[each] for each in meanings], [second[each] for each in kept]
        made.append(tuple(" ".join([side[0].title(), *side[1:3], *name, *side[3:]]) + "." for side in sides))
    return made


def slipped(pairs, start, stop):
    """The second side loses its text in row `start`, and gets back in step with a stray one before `stop`."""
    firsts, seconds = map(list, zip(*pairs, strict=True))
    seconds[start:stop] = [*seconds[start + 1 : stop], rows(1, seed=99)[0][1]]
    return list(zip(firsts, seconds, strict=True))
