import pytest

from langbins.corpus import Corpus
from langbins.errors import InputError
from langbins.store import Store
from langbins.store.cleaning import Cleaning
from langbins.store.mends import Mend, as_text, mended, read_mends

MENDS = [
    Mend("slipped", {"et": "üks", "en": "two"}, {"et": "üks", "en": "one\u2028"}),
    Mend("misaligned", {"et": "kaks", "en": "six"}, None),
    Mend("untranslated", {"et": "kolm", "en": "kolm"}, None),
    Mend("slipped", {"et": "neli", "en": "since corrected"}, None),
]


def test_mends_change_the_rows_with_their_text_and_nothing_else(tmp_path):
    lines = ["et,en,de,et-dia", "üks,two,eins,south", "kaks,six,zwei,", "kolm,kolm,,", "neli,four,vier,north"]
    (tmp_path / "rows.csv").write_text("\n".join(lines), encoding="utf-8")
    (tmp_path / "mends.jsonl").write_text(as_text(MENDS), encoding="utf-8")
    store = Store(tmp_path / "store")
    table = mended(
        store.table(Corpus(tmp_path / "rows.csv"), Cleaning()), read_mends(tmp_path / "mends.jsonl"), store
    )
    assert list(zip(table.lines, *table.columns.values(), strict=True)) == [
        (2, "üks", "one", "eins"),
        (3, "kaks", "", "zwei"),
        (5, "neli", "four", "vier"),
    ]
    assert [(drop.reason, drop.examples[0][0]) for drop in table.skipped] == [("untranslated", 4)]
    assert (table.columns["et"].varieties, list(table.columns["et"].variety_ids)) == (
        ("south", "north"),
        [0, -1, 1],
    )


@pytest.mark.parametrize(
    "line",
    [
        "[]",
        "{",
        '{"reason": "", "was": {"en": "a"}, "now": null}',
        '{"reason": "", "was": {"en": "a", "et": 1}, "now": null}',
        '{"reason": "", "was": {"en": "a", "et": "b"}, "now": {"de": "c"}}',
    ],
)
def test_a_broken_line_is_named(tmp_path, line):
    (tmp_path / "mends.jsonl").write_text(as_text(MENDS[:1]) + line, encoding="utf-8")
    with pytest.raises(InputError, match="line 2 is no mend"):
        read_mends(tmp_path / "mends.jsonl")
