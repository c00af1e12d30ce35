import json
import tracemalloc

import pytest
from hypothesis import given, strategies

from langbins import formats
from langbins.corpus import Corpus, Row
from langbins.errors import InputError
from langbins.formats.text import MAX_LINE
from tests.reading import ROWS, as_rows, notes, pairs, rows, seeded, skips, units, write

SHAPES = [
    lambda found: found,
    lambda found: [{"id": number, **row, "meta": {"de": "x"}} for number, row in enumerate(found)],
    lambda found: [{"id": str(number), "translation": row} for number, row in enumerate(found)],
    lambda found: [{"source": "a", "sentences": []}, {"sentences": found, "source": "b"}],
    lambda found: [{"version": {"major": 1}, "data": found}],
    lambda found: [{f"row{number}": row for number, row in enumerate(found)}],
]


@seeded
@given(pairs(), strategies.sampled_from(SHAPES), strategies.booleans(), strategies.booleans())
def test_every_shape_gives_the_same_rows(tmp_path_factory, table, shape, as_lines, escaped):
    values = shape(as_rows(table))
    lines = "\n".join(json.dumps(value, ensure_ascii=escaped) for value in values)
    content = lines if as_lines else json.dumps(values, ensure_ascii=escaped, indent="\t")
    assert rows(write(tmp_path_factory.getbasetemp() / "shape.txt", content)) == as_rows(table)


def test_varieties_and_lines_in_groups(tmp_path):
    content = (
        '[{"source": "x", "sentences": [\n{"et": "a", "liv": "b", "liv-dia": "east"},\n{"liv": "c"}]},\n]'
    )
    assert units(write(tmp_path / "a.json", content)) == [
        Row({"et": "a", "liv": "b"}, 2, {"liv": "east"}),
        Row({"et": "", "liv": "c"}, 3),
    ]


def test_values_that_are_not_strings(tmp_path):
    content = (
        '// note\n{"en": 1.50, "et": null}\n{"en": NaN, "et": "a"}\n{"x": 1}\n{"en": "\\ud83d", "et": "a"}'
    )
    path = write(tmp_path / "a.jsonl", content)
    assert rows(path) == as_rows([("1.50", ""), ("", "a")])
    assert skips(path) == [("no language key", 4), ("half of a surrogate pair", 5)]


def test_other_keys(tmp_path):
    path = write(
        tmp_path / "a.json", json.dumps({"rows": [{"tgt": row["et"], "src": row["en"]} for row in ROWS]})
    )
    assert rows(path, languages=["en", "et"]) == rows(path, columns={"src": "en", "tgt": "et"}) == ROWS
    with pytest.raises(InputError, match=r"'tgt', 'src'.*`columns`"):
        rows(path)


def test_a_language_may_first_occur_late(tmp_path):
    path = write(tmp_path / "a.jsonl", '{"en": "a", "et": "b"}\n' * 300 + '{"en": "c", "fi": "d"}')
    assert rows(path)[-1] == {"en": "c", "et": "", "fi": "d"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"en": "a"}\n{"en": "b', "line 2: not valid JSON"),
        ('[{"en": "a"},\n{"en": "b"}', "line [23]: not valid JSON"),
        ('{"en": "a", "en": "b"}', "'en' occurs twice"),
        ('{"en": "a", "eng": "b"}', "both hold en"),
        ('{"en": ["a"], "et": ["b"]}', "'en' holds .*not a text"),
        ('[["a", "b"]]', "expected a row"),
        ('{"train": [{"en": "a"}], "test": [{"en": "b"}]}', "splits test, train"),
        pytest.param("[" * 100_000, "nested more than 100", id="arrays"),
        pytest.param('{"a":' * 100_000, "nested more than 100", id="objects"),
        pytest.param(json.dumps({"en": "a" * (MAX_LINE + 1)}), "more than 1,000,000", id="long"),
        pytest.param(json.dumps({"en": "a" * 3 * MAX_LINE}), "more than 1,000,000", id="longer"),
        pytest.param(json.dumps(dict.fromkeys(["en", "et"], "a" * 600_000)), "more than 1,000,000", id="sum"),
    ],
)
def test_refusals(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        rows(write(tmp_path / "a.json", content))


@pytest.mark.slow
def test_one_huge_group_is_streamed(tmp_path):
    sentences = [{"en": f"{number} " + "a" * 5000, "et": "b" * 5000} for number in range(3000)]
    path = write(tmp_path / "a.json", json.dumps([{"source": "x", "sentences": sentences}]))
    tracemalloc.start()
    same = [row.texts == given for row, given in zip(formats.read(Corpus(path)), sentences, strict=True)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert all(same)
    assert peak < path.stat().st_size / 2


def test_a_key_that_first_comes_late_and_is_not_read_is_said(tmp_path):
    lines = ['{"en": "a", "et": "b"}'] * 300 + ['{"en": "a", "Estonain": "b"}'] * 2
    (note,) = notes(write(tmp_path / "a.jsonl", "\n".join(lines)))
    assert note.text == "not read: 'Estonain', first on line 301."
