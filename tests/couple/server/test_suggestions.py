import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from starlette.exceptions import HTTPException

from couple.prepare.corpora import open_store, read_corpora, with_corrections
from couple.server.suggestions import Suggestions
from couple.spec.schema import CorpusSpec
from langbins.corpus import Row
from langbins.directions import Direction
from langbins.errors import InputError
from langbins.formats import from_arguments, read
from langbins.store.cleaning import Cleaning, select
from tests.serving import refusal, serving

EN_DE = Direction("en", "de")


def suggest(server, q, s, source="en", target="de", **more):
    return requests.post(
        f"{server.url}/suggest", data={"q": q, "s": s, "source": source, "target": target} | more
    )


def rows(path):
    units = read(*from_arguments([str(path)]))
    return [
        {code: text for code, text in each.texts.items() if text} for each in units if isinstance(each, Row)
    ]


def test_suggestions_from_many_clients_read_as_a_corpus(translator, tmp_path):
    path, awkward = tmp_path / "new" / "suggested.jsonl", '=1+1 "so", \\ <b>ǟ</b>'
    expected = [{"en": f"Dog {n}", "de": f"Hund {n}"} for n in range(12)]
    with serving(translator, suggestions=path) as server, ThreadPoolExecutor(6) as clients:
        assert requests.get(f"{server.url}/frontend/settings").json()["suggestions"]
        answers = clients.map(lambda row: suggest(server, *row.values()).json(), expected)
        assert list(answers) == [{"success": True}] * 12
        assert suggest(server, "Jedna\r\n\r\nDvě", f"Eins\n{awkward}\n", "ces_Latn", "DE").ok
    done = subprocess.run([sys.executable, "-m", "langbins", "cat", path], capture_output=True, check=True)
    found = [
        {code: text for code, text in json.loads(line).items() if text} for line in done.stdout.splitlines()
    ]
    assert sorted(found[:12], key=lambda row: int(row["en"][4:])) == expected
    assert found[12:] == [{"cs": "Jedna", "de": "Eins"}, {"cs": "Dvě", "de": awkward}]


@pytest.mark.parametrize("language", ["liv", "id"])
def test_suggestions_serve_as_corrections(tmp_path, language):
    old, path = tmp_path / "old.csv", tmp_path / "a.jsonl"
    old.write_text(f"en,{language}\nthe dog,si kucing\nthe cow,si kuda\nthe bird,si burung\n")
    for direction, *texts in [
        (Direction("en", language), "the dog", "anjingku"),
        (EN_DE, "the bird", "der Vogel"),
        (Direction(language, "en"), "si kuda", "the horse"),
        (Direction("en", language), "the dog", "anjing"),
    ]:
        Suggestions(path, 1).add(direction, *texts)
    specs = [CorpusSpec(path=str(old)), CorpusSpec(path=str(path), corrections=True)]
    tables = [each.table for each in with_corrections(read_corpora(specs, open_store(None), Cleaning()))]
    kept = zip(tables, select(tables, Direction("en", language), Cleaning()), strict=True)
    pairs = [
        (table.columns["en"][row], table.columns[language][row]) for table, own in kept for row in own.rows
    ]
    assert pairs == [("the bird", "si burung"), ("the horse", "si kuda"), ("the dog", "anjing")]


def test_a_direction_that_comes_late_is_read_too(tmp_path):
    path = tmp_path / "a.jsonl"
    Suggestions(path, 1).add(EN_DE, "The dog\n" * 1500, "Der Hund\n" * 1500)
    Suggestions(path, 1).add(Direction("fr", "liv"), "Le chien", "Piņ")
    assert rows(path)[1499:] == [{"en": "The dog", "de": "Der Hund"}, {"fr": "Le chien", "liv": "Piņ"}]


def test_a_bad_suggestion_or_a_full_file_is_refused(translator, tmp_path):
    path = tmp_path / "a.jsonl"
    with serving(translator, suggestions=path, api_key="k", char_limit=20, file_limit=1) as server:
        assert refusal(suggest(server, "Dog", "Hund", api_key="wrong"))[0] == 403
        for fields in (
            ("Dog", ""),
            ("Dog", " \n"),
            ("Dog", "u" * 21),
            ("A", "B", "en", "en"),
            ("A", "B", "fi"),
        ):
            assert refusal(suggest(server, *fields, api_key="k"))[0] == 400
        assert path.read_bytes() == b""
        path.write_bytes(full := b"\n" * (2**20 - 10))
        assert refusal(suggest(server, "Dog", "Hund", api_key="k"))[0] == 507
    assert path.read_bytes() == full


def test_a_crash_at_any_byte_of_a_row_loses_no_earlier_one(tmp_path):
    path, first, last = tmp_path / "a.jsonl", {"en": "Dog", "de": "Hund"}, {"en": "Cat", "de": "Katze"}
    Suggestions(path, 1).add(EN_DE, *first.values())
    before, torn = path.read_bytes(), '{"en": "Door", "de": "Tür"}'.encode()
    for end in range(len(torn) + 1):
        path.write_bytes(before + torn[:end])
        Suggestions(path, 1).add(EN_DE, *last.values())
        assert rows(path) == [first, *([json.loads(torn)] if end == len(torn) else []), last]


def test_a_row_that_did_not_reach_the_disk_is_not_confirmed(tmp_path, monkeypatch):
    def no_room(descriptor):
        raise OSError

    suggestions = Suggestions(path := tmp_path / "a.jsonl", 1)
    monkeypatch.setattr(os, "fsync", no_room)
    with pytest.raises(HTTPException, match="could not be stored"):
        suggestions.add(EN_DE, "Dog", "Hund")
    assert path.read_bytes() == b""


@pytest.mark.parametrize("content", [b'{"event": "step", "step": 1}\n{"eve', b"Some notes", b"[\n]"])
def test_a_file_of_another_kind_is_left_alone(tmp_path, content):
    (path := tmp_path / "metrics.jsonl").write_bytes(content)
    with pytest.raises(InputError, match="holds something else"):
        Suggestions(path, 1)
    assert path.read_bytes() == content
