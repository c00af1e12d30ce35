from langbins.corpus import Corpus
from langbins.directions import Direction
from langbins.store import Store
from langbins.store.cleaning import Cleaning, select
from langbins.store.corrections import with_replaced
from tests.reading import write


def test_the_last_correction_of_either_side_replaces_the_other_rows(tmp_path):
    def table(name, *rows):
        path = write(tmp_path / f"{name}.csv", "\n".join(rows))
        return Store(tmp_path / "store").table(Corpus(path), Cleaning())

    old = table("old", "en-US,et,de", "dog,kass,Hund", "horse,lehm,Kuh", "bird,lind,Vogel", "fish,kala,Fisch")
    first = table("first", "et,en", "koerad,dog", "lehm,cow", "lind,bird", ",fish")
    second = table("second", "en,et,fi", "dog,koeri,", "dog,koer,", "fish,,kala")
    marked = [with_replaced(each, [first, second]) for each in (old, first, second)]
    texts = [
        [each.columns[code][row] for code, rows in each.replaced.items() for row in rows.nonzero()[0]]
        for each in marked
    ]
    assert texts == [["horse", "kass"], ["koerad", "dog"], ["dog", "koeri"]]
    # The wrong text trains no other direction of its row either, but the row's other texts do.
    [kept] = select(marked[:1], Direction("de", "et"), Cleaning())
    assert kept.rows.tolist() == [1, 2, 3]
    assert [(drop.reason, drop.count) for drop in kept.drops] == [("replaced by a correction", 1)]
