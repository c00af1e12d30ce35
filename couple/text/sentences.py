"""A paragraph to sentences and back, since a model trained on sentences leaves out all but one of several."""

from collections.abc import Iterable
from itertools import pairwise

import regex
import sentencex

_UNSPACED = {"zh", "cmn", "yue", "lzh", "ja"}
_LETTER = regex.compile(r"\p{L}")
_ORDINAL = regex.compile(r"(?<![\d.,:])\d{1,2}\.\s+$")
# The full stops that sentencex lacks: Khmer (not in ។ល។, "etc."), Tibetan, Balinese, Old Nubian, vertical
# CJK, Tulu-Tigalari and Kirat Rai. One inside a quotation does not end the sentence that quotes it.
_OTHER_STOP = regex.compile(
    r"។ល។(*SKIP)(*FAIL)|(?:[។៕།-༒\u1b4e\u1b4f\u1b7f\u2cf9-\u2cfb\ufe12\ufe15\ufe16"
    r"\U000113d4\U000113d5\U00016d6e\U00016d6f]\s*+)++(?![\p{Pe}\p{Pf}])"
)
_LAST_WORD = regex.compile(r"(?r)(?<![\p{L}\p{M}\d'’°])(\p{L}[\p{L}\p{M}]*)\.\s*$")
_NUMBER = regex.compile(r"\s*(?!\d{1,2}[.)]\s+\p{Lu})[~$€£]?\d")
_CONSONANTS = regex.compile(r"(?i)[b-df-hj-np-tv-xzбвгджзклмнпрстфхцчшщ]+")
# sentencex has lists for few languages. These abbreviations serve in many, and seldom end a sentence.
_BEFORE_NAMES = regex.compile(
    r"Mme|Mmes|Mlle|Mlles|Prof|Profa|Sra|Srta|Sig|Dott|Dra|Drs|Ing|Avv|Mag|Doc|Rev|Gen|Col|Capt|Sen|Hon|Ste"
    r"|Av|Avda|Dhr|Mevr|Проф|incl|excl|inkl|exkl|approx|aprox|esp|resp|viz|cf|vs"
)
_BEFORE_NUMBERS = regex.compile(
    r"(?i)app?rox|aprx|appx|circ|ongev|ungef|przybl|přibl|прибл|chap|sect|para|suppl|pág|págs|vols|figs|sept"
    r"|janv|févr|juil|incl|excl|inkl|zzgl"
)


def split(text: str, language: str) -> list[str]:
    """The sentences of `text`, stripped of whitespace. An unknown language gets English rules."""
    ends = {found["end_index"] for found in sentencex.get_sentence_boundaries(language.split("-")[0], text)}
    ends |= {found.end() for found in _OTHER_STOP.finditer(text)}
    sentences: list[str] = []
    # Cutting the text itself, rather than taking the splitter's pieces, cannot lose a character.
    for start, end in pairwise(sorted({0, *ends, len(text)})):
        piece = text[start:end]
        abbreviated = sentences and _abbreviates(sentences[-1], text, start)
        if sentences and (abbreviated or _continues(sentences[-1], piece)):
            sentences[-1] += piece
        else:
            sentences.append(piece)
    return [sentence.strip() for sentence in sentences if sentence.strip()]


def separator(language: str) -> str:
    """What stands between two sentences in `language`."""
    base, *subtags = language.split("-")
    return "" if base in _UNSPACED and "Latn" not in subtags else " "


def join(sentences: Iterable[str], language: str) -> str:
    """One line of `sentences` in `language`."""
    return separator(language).join(sentence for sentence in sentences if sentence)


def _continues(sentence: str, piece: str) -> bool:
    """Whether the splitter's cut is doubtful. Two sentences in one translate better than half of one."""
    first = _LETTER.search(sentence)
    # A list's number, or punctuation alone.
    if first is None or not any(character.isalnum() for character in piece):
        return True
    unspaced = sentence.endswith(".") and not piece[0].isspace()  # S.C.U.B.A.
    lowercase = first[0].isupper() and piece.lstrip()[0].islower()  # A shirt that says FROG! is ...
    return unspaced or lowercase or _ORDINAL.search(sentence) is not None  # des 2. Stocks


def _abbreviates(sentence: str, text: str, end: int) -> bool:
    """Whether the full stop of `sentence`, which reaches to `end` in `text`, is that of an abbreviation."""
    if not (last := _LAST_WORD.match(sentence)):
        return False
    word = last[1]
    unpronounceable = _CONSONANTS.fullmatch(word) is not None
    initial = len(word) == 1 and word.isupper() and word != "I"  # M. Roy
    if initial or (unpronounceable and word.istitle()) or _BEFORE_NAMES.fullmatch(word):  # St. Paul
        return True
    short = len(word) <= 3 or unpronounceable or _BEFORE_NUMBERS.fullmatch(word) is not None
    return short and _NUMBER.match(text, end) is not None  # approx. 5
