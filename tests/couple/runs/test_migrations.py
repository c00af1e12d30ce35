"""A stored file never takes one of today's defaults, and one from a later release is refused."""

import json
import shutil
from pathlib import Path

import pytest
from pydantic import BaseModel

from couple.runs import checkpoint
from couple.runs.artifact import Artifact
from langbins.errors import InputError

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


def test_an_unknown_key_in_a_manifest_is_refused(tmp_path):
    pack = shutil.copytree(STORED / "pack-1", tmp_path / "pack")
    manifest = json.loads((pack / "system.json").read_bytes())
    manifest["models"]["anchor"]["signals"]["tone"] = [7]
    (pack / "system.json").write_text(json.dumps(manifest))
    (pack / "checksums.json").unlink()
    checkpoint.seal(pack)
    with pytest.raises(InputError, match=r"models\.anchor\.signals\.tone.*Upgrade couple"):
        Artifact.named(pack).manifest()
