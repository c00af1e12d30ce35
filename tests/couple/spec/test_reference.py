"""Keeps docs/spec.md and docs/spec.schema.json in step with the code."""

import json
import re

import pytest

from couple.spec.loading import load_spec
from couple.spec.values import Section
from scripts.spec_schema import DOCS, documented, schema


@pytest.mark.parametrize("section", Section.__subclasses__(), ids=lambda section: section.__name__)
def test_every_key_is_documented_with_its_default(section):
    fields = {field.alias or name: field for name, field in section.model_fields.items()}
    rows = documented(section.__name__)
    assert rows.keys() == fields.keys()
    for key, (default, _) in rows.items():
        field = fields[key]
        if field.is_required():
            assert default == "required", key
        elif field.default is None or field.default_factory:
            assert default != "required" and not default.startswith("`"), key
        else:
            assert default == f"`{json.dumps(field.default)}`", key


def test_the_published_schema_is_current():
    assert json.loads((DOCS / "spec.schema.json").read_bytes()) == schema(), "Run scripts/spec_schema.py."


def test_the_examples_load():
    [whole], [stages] = (
        re.findall(r"```json\n(.+?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
        for page in ("spec.md", "clusters.md")
    )
    spec = load_spec(json.loads(whole) | {"training": json.loads(stages)})
    assert spec.trains("livonian") == [["embeddings"], "all"]
