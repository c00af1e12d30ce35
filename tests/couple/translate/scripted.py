"""Translates lines with a function in a model's place, so that a test decides what the model writes."""

from dataclasses import replace

from couple.text.names import Names
from couple.translate.jobs import Hypothesis, finish
from couple.translate.lacking import Lacking
from couple.translate.lines import LineTranslator
from couple.translate.options import Decoding
from couple.translate.protection import usable_styles
from langbins.directions import Direction

WORDS = {
    "the": "der",
    "dog": "Hund",
    "cat": "Katze",
    "sees": "sieht",
    "old": "alte",
    "red": "rote",
    "a": "ein",
}


def word_by_word(text):
    return " ".join(
        WORDS.get(word.strip(".").lower(), word.strip(".")) for word in text.split()
    ) + "." * text.endswith(".")


def translated(
    text,
    model=word_by_word,
    *,
    asked=None,
    target="de",
    source="en",
    stand_ins=True,
    lacking=None,
    names=None,
    **options,
):
    """`model` is a function or a dict. It gives a text, or a list of hypotheses."""

    def decode(texts):
        if asked is not None:
            asked.extend(texts)
        written = map(model.__getitem__ if isinstance(model, dict) else model, texts)
        return [[Hypothesis(one) for one in ([each] if isinstance(each, str) else each)] for each in written]

    styles = usable_styles([]) if stand_ins else []
    lines = LineTranslator(
        Direction(source, target), styles, Decoding(**{"protect": True} | options), lacking or Lacking()
    )
    if names is not None:
        is_carried = {"found": None, "carried": bool, "carried alone": "Pavel".__ne__}[names]
        lines = replace(lines, names=Names("Latn", "Pavel".__eq__, is_carried))
    return finish(lines.job(text), decode)


def faults_in(draft):
    return [fault.kind.name for fault in draft.faults]
