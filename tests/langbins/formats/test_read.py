import json
import os
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies

from langbins import formats
from langbins.corpus import Corpus, Row
from langbins.errors import InputError
from tests.reading import ROWS, rows, seeded, write

SAMPLES = {
    "a.csv": 'id,en,et\n1,"a, b",c\n2,d,e\n',
    "a.tsv": 'Title\nEnglish\tEstonian\n"a"\tb\n',
    "a.json": json.dumps([{"source": "x", "sentences": ROWS}]),
    "a.tmx": '<tmx><tu><tuv xml:lang="en"><seg>a<ph/></seg></tuv>'
    '<tuv xml:lang="et"><seg>b</seg></tuv></tu></tmx>',
    "a.xlf": '<xliff srcLang="en" trgLang="et">'
    "<segment><source>a</source><target>b</target></segment></xliff>",
    "a.po": 'msgid ""\nmsgstr "Language: et\\n"\n\n'
    'msgid "a"\nmsgid_plural "b"\nmsgstr[0] "c"\nmsgstr[1] "d"\n',
}


@settings(seeded, max_examples=300)
@given(
    strategies.sampled_from(list(SAMPLES)),
    strategies.sampled_from([(), ("et",), ("en", "et")]),
    strategies.data(),
)
@pytest.mark.slow
def test_a_damaged_file_gives_rows_or_an_input_error(tmp_path_factory, name, languages, data):
    content = SAMPLES[name].encode()
    start = data.draw(strategies.integers(0, len(content)))
    end = start + data.draw(strategies.integers(0, 30))
    patch = data.draw(
        strategies.binary(max_size=2) | strategies.sampled_from([b'"', b"\n", b"\t", b"[", b"<"])
    )
    path = write(tmp_path_factory.getbasetemp() / name, content[:start] + patch + content[end:])
    try:
        found = rows(path, languages=languages)
    except InputError as error:
        assert name in str(error)
    else:
        assert all(isinstance(text, str) for row in found for text in row.values())


def test_limit_counts_rows_and_reads_no_further(tmp_path):
    path = write(tmp_path / "a.csv", "Title\nen,et\n" + "a,b\n" * 100_000 + '"broken')
    assert [unit.line for unit in formats.read(Corpus(path, limit=2)) if isinstance(unit, Row)] == [3, 4]


def test_the_fingerprint_follows_the_rows_and_not_the_place(tmp_path, monkeypatch):
    first, second = write(tmp_path / "a.en", "a\n"), write(tmp_path / "a.et", "b\n")
    corpus = Corpus(first)
    assert formats.fingerprint(Corpus(write(tmp_path / "moved" / "b.en", "a\n"))) == formats.fingerprint(
        corpus
    )
    others = [
        corpus,
        Corpus(write(tmp_path / "b.en", "b\n")),
        Corpus(write(tmp_path / "a.de", "a\n")),
        Corpus(write(tmp_path / "a.en.csv", "a\n")),
        Corpus(files={"en": first, "et": second}),
        Corpus(files={"et": first, "en": second}),
        replace(corpus, limit=1),
        replace(corpus, languages=("et",)),
        replace(corpus, columns={"a": "et"}),
        replace(corpus, encoding="cp1252"),
    ]
    seen = set(map(formats.fingerprint, others))
    monkeypatch.setattr(formats, "READER_VERSION", -1)
    assert len(seen | {formats.fingerprint(corpus)}) == len(others) + 1


def test_what_is_not_a_corpus_file(tmp_path):
    os.mkfifo(tmp_path / "pipe.en")
    write(tmp_path / "test.de.sgm", '<refset setid="a">\n<seg id="1">a</seg>')
    for name, message in {
        "absent.en": "not exist",
        "": "folder",
        "pipe.en": "pipe",
        "test.de.sgm": "markup",
    }.items():
        with pytest.raises(InputError, match=message):
            rows(tmp_path / name)
