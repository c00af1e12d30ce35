"""Writes docs/spec.schema.json from the spec's types and the descriptions in docs/spec.md."""

import json
import re
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from couple.spec.schema import Spec
from couple.spec.values import as_list

DOCS = Path(__file__).parents[1] / "docs"
HEADINGS = {
    "Spec": "Top level",
    "ModelSpec": "A model",
    "RunModel": "A model of a run",
    "BridgeLayers": "Bridge layers",
    "CorpusSpec": "A corpus",
    "MachineSide": "Translate",
    "Stage": "A stage",
}


class _Generator(GenerateJsonSchema):
    def function_before_schema(self, schema: Any) -> dict[str, Any]:
        """A list of one may be given without its brackets."""
        found = super().function_before_schema(schema)
        return {"anyOf": [found, found["items"]]} if schema["function"]["function"] is as_list else found

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def documented(section: str) -> dict[str, tuple[str, str]]:
    """Each key's default and meaning, from the tables under the heading for a class of the spec."""
    _, *pieces = re.split(r"^#+ (.+)$", (DOCS / "spec.md").read_text(encoding="utf-8"), flags=re.MULTILINE)
    text = dict(zip(pieces[::2], pieces[1::2], strict=True))[HEADINGS.get(section, section)]
    rows = re.findall(r"^\| `(\S+)` \|(.*?)\| (.+) \|$", text, flags=re.MULTILINE)
    return {key: (default.strip(), meaning) for key, default, meaning in rows}


def schema() -> dict[str, Any]:
    whole = Spec.model_json_schema(schema_generator=_Generator)
    for name, section in {"Spec": whole, **whole["$defs"]}.items():
        for key, (_, meaning) in documented(name).items():
            section["properties"][key]["description"] = meaning
    return {"$schema": _Generator.schema_dialect, **whole}


if __name__ == "__main__":
    (DOCS / "spec.schema.json").write_text(json.dumps(schema(), indent=1) + "\n", encoding="utf-8")
