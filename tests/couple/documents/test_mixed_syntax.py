"""Random mixtures of each format's syntax, through a model that only changes the letters' case."""

import json
import random
import re

import pytest

from couple.documents import translate_document

CUE = "\n\n00:00:01.000 --> 00:00:01.050\n"
PIECES = {
    "a.md": [
        *[
            "\n",
            "\n\n",
            "    ",
            "> ",
            "- ",
            "# ",
            "!!! 1",
            '??? 2 "word"',
            '=== "word"',
            "[^1]: ",
            ": ",
            "\n: ",
        ],
        *["[!NOTE] ", "--8<--", "{% raw %}", "{% code %}", "{% endcode %}", "{{< a >}}", "[word](#1)", "\t"],
    ],
    "a.html": [
        "<a href=1>",
        "</a>",
        "<option>",
        "<?= $a->b ?>",
        "<%",
        "%>",
        "@",
        " | ",
        "<i class=material-icons>",
        "</i>",
    ],
    "a.vtt": ["\n", CUE, CUE, "...", "♪", "<i>", "</i>", "- "],
    "a.json": [
        "**",
        "_",
        "`",
        "[b]",
        "[/b]",
        "[",
        "](1)",
        "|",
        "{0} ",
        ":",
        "%s",
        "{n, select, other {",
        "}}",
        "'",
        "&",
    ],
}


def shout(texts):
    return [text.replace("word", "WORD") for text in texts]


@pytest.mark.parametrize("name", PIECES)
def test_no_word_is_lost_and_a_copying_model_changes_nothing(tmp_path, name):
    chance, path, output = random.Random(0), tmp_path / name, tmp_path / f"out.{name}"
    for _ in range(60):
        text = "".join(
            chance.choices([*PIECES[name], *["word", "word ", " "] * 2], k=chance.randrange(1, 20))
        )
        text = {"a.json": json.dumps([text]), "a.vtt": "WEBVTT" + CUE + text}.get(name, text)
        path.write_text(text, encoding="utf-8")
        for model in (list, shout):
            translate_document(path, output, "en", "de", model, overwrite=True)
            written = re.sub(' value="[^"]*"', "", output.read_text(encoding="utf-8"))
            assert written == text or model is shout
            assert re.sub("[_&]", "", written).lower().count("word") == text.count("word"), text
