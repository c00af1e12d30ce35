"""One meaning, said in English, German, French and Czech.

Czech has no articles, so they follow from a phrase's role: a subject is definite, and an object is
indefinite or counted. That leaves each sentence with exactly one translation in each language.
"""

from dataclasses import dataclass

from data_samples.lexicon import Adjective, Noun, Place, Verb

# The lexicon's only French word with an h is "homme", whose h is mute.
_FRENCH_VOWELS = tuple("aeiouh")

# By gender (a is the animate masculine). The animate nominative plural is in the lexicon.
_CZECH_ENDINGS = {
    "nominative singular": {"a": "ý", "m": "ý", "f": "á", "n": "é"},
    "accusative singular": {"a": "ého", "m": "ý", "f": "ou", "n": "é"},
    "nominative plural": {"m": "é", "f": "é", "n": "á"},
    "accusative plural": {"a": "é", "m": "é", "f": "é", "n": "á"},
}


@dataclass(frozen=True)
class Phrase:
    """One, two or three of a noun. A subject shows only whether it is more than one."""

    noun: Noun
    count: int = 1
    adjective: Adjective | None = None

    @property
    def plural(self) -> bool:
        return self.count > 1


@dataclass(frozen=True)
class Meaning:
    subject: Phrase
    verb: Verb
    object: Phrase | None = None
    place: Place | None = None


def say(meaning: Meaning) -> dict[str, str]:
    """The sentence for a meaning, by language."""
    phrase_in = {"en": _english, "de": _german, "fr": _french, "cs": _czech}
    sentences = {}
    for language, phrase in phrase_in.items():
        subject = phrase(meaning.subject, subject=True)
        verb = getattr(meaning.verb, language).split("/")[meaning.subject.plural]
        object_ = phrase(meaning.object, subject=False) if meaning.object else ""
        place = getattr(meaning.place, language) if meaning.place else ""
        # German and Czech end on what is new, which is the indefinite object.
        rest = (place, object_) if language in ("de", "cs") else (object_, place)
        text = _words(subject, verb, *rest)
        sentences[language] = f"{text[0].upper()}{text[1:]}."
    return sentences


def _words(*words: str) -> str:
    return " ".join(word for word in words if word)


def _english(phrase: Phrase, subject: bool) -> str:
    words = _words(phrase.adjective.en if phrase.adjective else "", phrase.noun.en.split()[phrase.plural])
    one = "an" if words[0] in "aeiou" else "a"
    return _words("the" if subject else (one, "two", "three")[phrase.count - 1], words)


def _german(phrase: Phrase, subject: bool) -> str:
    gender, nominative, accusative, plural = phrase.noun.de.split()
    if subject and phrase.plural:
        determiner, ending, noun = "die", "en", plural
    elif subject:
        determiner, ending, noun = {"m": "der", "f": "die", "n": "das"}[gender], "e", nominative
    elif phrase.plural:
        determiner, ending, noun = ("zwei", "drei")[phrase.count - 2], "e", plural
    else:
        determiner, ending = {"m": ("einen", "en"), "f": ("eine", "e"), "n": ("ein", "es")}[gender]
        noun = accusative
    return _words(determiner, phrase.adjective.de + ending if phrase.adjective else "", noun)


def _french(phrase: Phrase, subject: bool) -> str:
    gender, *nouns = phrase.noun.fr.split()
    feminine, words = gender == "f", nouns[phrase.plural]
    if phrase.adjective:
        forms = phrase.adjective.fr.split()
        adjective = forms[feminine]
        if phrase.plural:
            adjective += "" if adjective.endswith("x") else "s"
        elif len(forms) == 3 and not feminine and words.startswith(_FRENCH_VOWELS):
            adjective = forms[2]
        words = _words(adjective, words) if phrase.adjective.precedes_in_french else _words(words, adjective)
    if not subject:
        return _words((("un", "une")[feminine], "deux", "trois")[phrase.count - 1], words)
    if phrase.plural:
        return _words("les", words)
    return f"l'{words}" if words.startswith(_FRENCH_VOWELS) else _words(("le", "la")[feminine], words)


def _czech(phrase: Phrase, subject: bool) -> str:
    forms = phrase.noun.cs.split()
    gender = forms[phrase.plural]
    noun = (forms[2:4] if subject else forms[4:6])[phrase.plural]
    adjective = ""
    if phrase.adjective:
        stem, animate_plural = phrase.adjective.cs.split()
        case, number = "nominative" if subject else "accusative", "plural" if phrase.plural else "singular"
        endings = _CZECH_ENDINGS[f"{case} {number}"]
        adjective = stem + endings[gender] if gender in endings else animate_plural
    two = "dvě" if gender in "fn" else "dva"
    return _words("" if subject else ("", two, "tři")[phrase.count - 1], adjective, noun)
