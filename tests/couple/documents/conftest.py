"""Plain functions as translators, and a way to run a file through one."""

import re
from types import SimpleNamespace

import pytest

from couple.documents import translate_document

_PROTECTED = r"</?\w+[^<>]*>|%(?:\(\w+\))?\w|\{+[^{}]*\}+|https?://\S+"


def _shout(text):
    return re.sub(rf"({_PROTECTED})|\w", lambda match: match[1] or match[0].upper(), text)


@pytest.fixture
def shout():
    """Upper case for all but what a real translator protects."""
    return _shout


@pytest.fixture
def run(tmp_path):
    """Translates a file, given as its name and text or bytes, with a function of one text or a table."""

    def run(name, content, model=_shout, target="de", source="en", **options):
        path, output, seen = tmp_path / name, tmp_path / "out" / name, []
        original = content if isinstance(content, bytes) else content.encode()
        path.write_bytes(original)

        def translate(texts):
            seen.extend(texts)
            return [model[text] if isinstance(model, dict) else model(text) for text in texts]

        report = translate_document(path, output, source, target, translate, **{"overwrite": True} | options)
        assert path.read_bytes() == original
        data = output.read_bytes()
        return SimpleNamespace(
            path=output, data=data, text=data.decode(errors="replace"), seen=seen, report=report
        )

    return run
