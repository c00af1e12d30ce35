import csv
import io

import pytest
from hypothesis import given, strategies

from langbins.errors import InputError
from tests.reading import PAIRS, ROWS, as_rows, pairs, rows, seeded, skips, units, write


def saved(table, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(table)
    return text.getvalue()


@seeded
@given(
    pairs("\r\t"),
    strategies.sampled_from(",;\t"),
    strategies.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, table, separator, quoting):
    content = saved([("en", "et"), *table], delimiter=separator, quoting=quoting)
    assert rows(write(tmp_path_factory.getbasetemp() / "written.csv", content)) == as_rows(table)


@seeded
@given(pairs("\r\n\t"))
def test_one_stray_quote_makes_all_of_a_tsv_literal(tmp_path_factory, table):
    table = [('"Wait" I said', "Oota"), *table]
    content = "".join(f"{english}\t{estonian}\n" for english, estonian in [("en", "et"), *table])
    assert rows(write(tmp_path_factory.getbasetemp() / "literal.tsv", content)) == as_rows(table)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.txt", "a.xls"])
def test_the_separator_is_detected(tmp_path, name, separator):
    assert rows(write(tmp_path / name, saved([("EN", "Estonian"), *PAIRS], delimiter=separator))) == ROWS
    if name != "a.xls":
        assert rows(write(tmp_path / name, saved(PAIRS, delimiter=separator)), languages=["en", "et"]) == ROWS


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('"Wait\tOota\nGo\tMine\n', [('"Wait', "Oota"), ("Go", "Mine")]),
        ('"Wait\tOota\nhere"\tsiin\n', [('"Wait', "Oota"), ('here"', "siin")]),
        ('"Wait\tOota"\nGo\tMine\n', [('"Wait', 'Oota"'), ("Go", "Mine")]),
        ('"a\tb"\t"say ""c""\nnow"\n', [("a\tb", 'say "c"\nnow')]),
        ("null\tNA\nNone\t007\n", [("null", "NA"), ("None", "007")]),
        (
            '"Yes"\tJah\n' + "a\tb\n" * 300 + '"No\tEi\n',
            [('"Yes"', "Jah"), *[("a", "b")] * 300, ('"No', "Ei")],
        ),
    ],
    ids=["unclosed", "closed in the next row", "closed in the next cell", "spreadsheet", "strings", "late"],
)
def test_tsv_cells(tmp_path, body, expected):
    assert rows(write(tmp_path / "a.tsv", "en\tet\n" + body)) == as_rows(expected)


def test_csv_rows_know_their_first_line(tmp_path):
    found = units(write(tmp_path / "a.csv", 'sep=,\nen,et\n"two\nlines", "a, b"\n\nlone\rCR,c\n'))
    assert [(row.line, *row.texts.values()) for row in found] == [
        (3, "two\nlines", "a, b"),
        (6, "lone\rCR", "c"),
    ]


def test_padding_and_long_cells_leave_the_csv_module_as_it_was(tmp_path):
    limit, long = csv.field_size_limit(), "a" * 200_000
    path = write(tmp_path / "a.csv", f'en,et\n "a, ""b"" ,\n c" , d\n"{long}",e\n')
    assert rows(path) == as_rows([('a, "b" ,\n c', " d"), (long, "e")])
    assert csv.field_size_limit() == limit


def test_an_unclosed_quote_in_a_csv_swallows_nothing(tmp_path):
    with pytest.raises(InputError, match="line 3: a cell opens a quote"):
        rows(write(tmp_path / "a.csv", 'en,et\na,b\n"Wait,Oota\nc,"d, e"\n'))


def test_a_shifted_row_is_counted_and_not_misaligned(tmp_path):
    path = write(tmp_path / "a.csv", "en,et\nYes, sir,Jah\na,b,\nen,et\nc\n")
    assert rows(path) == as_rows([("a", "b"), ("c", "")])
    assert skips(path) == [("too many cells", 2), ("repeated header", 4)]


def test_one_column_of_prose_is_not_split_at_its_commas(tmp_path):
    lines = ["Jah, muidugi", "Ei, aitäh", "Tere"]
    expected = [{"et": line} for line in lines]
    assert rows(write(tmp_path / "a.csv", "\n".join(lines)), languages=["et"]) == expected
    assert rows(write(tmp_path / "a.csv", saved([["et"], *zip(lines)]))) == expected


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize("separator", ",;")
def test_tabs_inside_quotes_do_not_make_a_csv_a_tsv(tmp_path, name, separator):
    path = write(tmp_path / name, f'"Name:\tAnn"{separator}"Nimi:\tAnn"\n"Age:\tten"{separator}Kümme\n')
    expected = [("Name:\tAnn", "Nimi:\tAnn"), ("Age:\tten", "Kümme")]
    assert rows(path, languages=["en", "et"]) == as_rows(expected)


def test_the_guard_against_formulas_is_not_text(tmp_path):
    cells = ["'- Tere, it's me", "'=1+1", "'@Mari tere", "'Tis so", "'-ing' on lõpp", "'"]
    path = write(tmp_path / "a.csv", "en,et\n" + "".join(f'word,"{cell}"\n' for cell in cells))
    assert [row["et"] for row in rows(path)] == ["- Tere, it's me", "=1+1", "@Mari tere", *cells[3:]]
