from couple.audit.suspects import compare
from langbins.corpus import Corpus
from langbins.store import Store
from langbins.store.cleaning import Cleaning
from langbins.store.mends import mended
from tests.couple.alignment.texts import FIRST, SECOND, THIRD, rows, slipped


def after_mending(folder, header, records):
    (folder / "rows.tsv").write_text("".join("\t".join(row) + "\n" for row in [header, *records]), "utf-8")
    store = Store(folder / "store")
    table = store.table(Corpus(folder / "rows.tsv"), Cleaning())
    mends = [mend for each in compare([(table, list(table.columns))]) for mend in each.mends()]
    return list(zip(*mended(table, mends, store).columns.values(), strict=True))


def test_when_one_of_three_columns_slips_the_others_follow_it_together(tmp_path):
    clean = [(*pair, other) for pair, (_, other) in zip(rows(100), rows(100, second=THIRD), strict=True)]
    moved = slipped([(row, row[1]) for row in clean], 30, 70)
    after = after_mending(tmp_path, ["et", "en", "de"], [(text, row[0], row[2]) for row, text in moved])
    assert len(after) >= 97 and set(after) <= {(second, first, third) for first, second, third in clean}


def test_a_strange_row_stays_if_it_names_its_dialect(tmp_path):
    records, other = [(*pair, "") for pair in rows(100)], rows(100, second=THIRD)
    records[10], records[20] = (*other[10], "south"), (*other[20], "")
    after = after_mending(tmp_path, ["en", "et", "et-dia"], records)
    assert other[10] in after and other[20] not in after


def test_a_word_list_is_not_judged(tmp_path):
    words = list(zip(FIRST, SECOND, strict=True))
    words[5] = ("patakumi nikutula palipi", "patakumi nikutula palipi")
    assert after_mending(tmp_path, ["en", "et"], words) == words
