import pytest

from langbins import formats
from langbins.corpus import Corpus, Row
from langbins.errors import InputError

FILES = {
    "a.csv": "en,Domain,de\nA dog,pets,Ein Hund\nA bus,,Ein Bus\n",
    "a.jsonl": '{"domain": "pets", "translation": {"en": "A dog", "de": "Ein Hund"}}\n'
    '{"translation": {"en": "A bus", "de": "Ein Bus"}}',
    "pairs.tsv": "lp\tdomain\tsource\ttarget\nen-de\tpets\tA dog\tEin Hund\nen-de\t\tA bus\tEin Bus\n",
    "ids.jsonl": '{"id": 1, "language": "en", "text": "A dog", "domain": "pets"}\n'
    '{"id": 2, "language": "en", "text": "A bus", "domain": null}\n'
    '{"id": 2, "language": "de", "text": "Ein Bus", "domain": null}\n'
    '{"id": 1, "language": "de", "text": "Ein Hund", "domain": "pets"}',
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("languages", [(), ("de",)])
def test_each_row_gets_its_group(tmp_path, name, languages):
    (tmp_path / name).write_text(FILES[name], encoding="utf-8")
    units = formats.read(Corpus(tmp_path / name, languages=languages, group_by="domain"))
    found = {unit.texts["de"]: unit.group for unit in units if isinstance(unit, Row)}
    assert found == {"Ein Hund": "pets", "Ein Bus": ""}
    with pytest.raises(InputError, match=r"has no column 'topic'\. It has '"):
        list(formats.read(Corpus(tmp_path / name, group_by="topic")))
