"""A stored file never takes one of today's defaults, and one from a later release is refused."""

import json
import shutil
from pathlib import Path

import pytest
from pydantic import BaseModel

from couple.prepare.corpora import open_store, read_corpora
from couple.runs import checkpoint
from couple.runs.artifact import Artifact
from couple.runs.migrations import load_stored_spec
from couple.spec.changes import completed
from couple.spec.loading import load_spec
from langbins.errors import InputError
from langbins.store.cleaning import Cleaning
from tests.reading import write

STORED = Path(__file__).parents[2] / "stored"


def defaulted(value, path=()):
    """The keys, at any depth, that were not given and so took a default."""
    if isinstance(value, BaseModel):
        fields = {name for name, field in type(value).model_fields.items() if not field.exclude}
        yield from (".".join((*path, name)) for name in fields - value.model_fields_set)
        value = {name: getattr(value, name) for name in fields}
    if isinstance(value, dict | list | tuple):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from defaulted(inner, (*path, str(key)))


def test_every_key_that_the_oldest_run_lacks_has_its_old_value_in_the_migrations():
    run = Artifact.named(STORED / "version-1/run")
    assert list(defaulted(run.run.spec())) == []
    assert list(defaulted(run.manifest())) == []


@pytest.mark.parametrize(
    ("name", "content", "fingerprint"),
    [
        ("guards.csv", "en,et\n'- Yes,'- Jah\nGood day,Tere päevast\n", "76f594abbaf9a7b7692bd74bfd655e06"),
        ("lex.jv.txt", "\\lx asu\n\\ge dog\n\n\\lx kucing\n\\ge cat\n", "70e9f2336eb4099c3832a414c7648379"),
        ("book.et.txt", "\\c 1\n\\v 1 Alguses oli sõna.\n", "ad71f95e37b20e235f51a56926a8e758"),
    ],
)
def test_a_stored_run_reads_its_corpora_as_its_release_did(tmp_path, name, content, fingerprint):
    """The fingerprints are those that 4c18bcb records. A resume gives a spec that lacks the later keys."""
    corpora = [{"path": str(write(tmp_path / name, content))}]
    raw = json.loads((STORED / "version-1/run/coupling.json").read_bytes())
    raw["data"] |= {"train": corpora, "valid": corpora}
    stored = load_stored_spec(write(tmp_path / "coupling.json", json.dumps(raw)))
    data = completed(load_spec(raw), stored).data
    found = [read_corpora(each, open_store(None), Cleaning()) for each in (data.train, data.valid)]
    assert [entry.fingerprint for [entry] in found] == [fingerprint] * 2


def test_an_unknown_key_in_a_manifest_is_refused(tmp_path):
    pack = shutil.copytree(STORED / "pack-1", tmp_path / "pack")
    manifest = json.loads((pack / "system.json").read_bytes())
    manifest["models"]["anchor"]["signals"]["tone"] = [7]
    (pack / "system.json").write_text(json.dumps(manifest))
    (pack / "checksums.json").unlink()
    checkpoint.seal(pack)
    with pytest.raises(InputError, match=r"models\.anchor\.signals\.tone.*Upgrade couple"):
        Artifact.named(pack).manifest()
