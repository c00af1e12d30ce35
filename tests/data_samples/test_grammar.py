import pytest

from data_samples.grammar import Meaning, Phrase, say
from data_samples.lexicon import ADJECTIVES, NOUNS, PLACES, VERBS

NOUN = {noun.en.split()[0]: noun for noun in NOUNS}
ADJECTIVE = {adjective.en: adjective for adjective in ADJECTIVES}
VERB = {verb.en.split("/")[1]: verb for verb in VERBS}
PLACE = {place.en.split()[-1]: place for place in PLACES}

KNOWN = {
    ("1 old man", "feed", "2 black cow", ""): [
        "The old man feeds two black cows.",
        "Der alte Mann füttert zwei schwarze Kühe.",
        "Le vieil homme nourrit deux vaches noires.",
        "Starý muž krmí dvě černé krávy.",
    ],
    ("2 small child", "see", "1 old bird", "park"): [
        "The small children see an old bird in the park.",
        "Die kleinen Kinder sehen im Park einen alten Vogel.",
        "Les petits enfants voient un vieil oiseau dans le parc.",
        "Malé děti vidí v parku starého ptáka.",
    ],
    ("1 tired child", "look for", "1 sad boy", ""): [
        "The tired child looks for a sad boy.",
        "Das müde Kind sucht einen traurigen Jungen.",
        "L'enfant fatigué cherche un garçon triste.",
        "Unavené dítě hledá smutného kluka.",
    ],
    ("2 big dog", "hear", "2 white pig", ""): [
        "The big dogs hear two white pigs.",
        "Die großen Hunde hören zwei weiße Schweine.",
        "Les grands chiens entendent deux cochons blancs.",
        "Velcí psi slyší dvě bílá prasata.",
    ],
    ("1 girl", "buy", "1 green car", "market"): [
        "The girl buys a green car at the market.",
        "Das Mädchen kauft auf dem Markt ein grünes Auto.",
        "La fille achète une voiture verte au marché.",
        "Dívka kupuje na trhu zelené auto.",
    ],
    ("2 old woman", "sell", "2 old coat", ""): [
        "The old women sell two old coats.",
        "Die alten Frauen verkaufen zwei alte Mäntel.",
        "Les vieilles femmes vendent deux vieux manteaux.",
        "Staré ženy prodávají dva staré kabáty.",
    ],
    ("1 young aunt", "draw", "1 white table", ""): [
        "The young aunt draws a white table.",
        "Die junge Tante zeichnet einen weißen Tisch.",
        "La jeune tante dessine une table blanche.",
        "Mladá teta kreslí bílý stůl.",
    ],
    ("2 old king", "buy", "1 red bag", ""): [
        "The old kings buy a red bag.",
        "Die alten Könige kaufen eine rote Tasche.",
        "Les vieux rois achètent un sac rouge.",
        "Staří králové kupují červenou tašku.",
    ],
    ("1 man", "sell", "3 young horse", ""): [
        "The man sells three young horses.",
        "Der Mann verkauft drei junge Pferde.",
        "L'homme vend trois jeunes chevaux.",
        "Muž prodává tři mladé koně.",
    ],
    ("2 small pig", "sleep", "", "village"): [
        "The small pigs sleep in the village.",
        "Die kleinen Schweine schlafen im Dorf.",
        "Les petits cochons dorment dans le village.",
        "Malá prasata spí ve vesnici.",
    ],
}


def phrase(text):
    if not text:
        return None
    count, *adjective, noun = text.split()
    return Phrase(NOUN[noun], int(count), ADJECTIVE[adjective[0]] if adjective else None)


@pytest.mark.parametrize(("words", "sentences"), KNOWN.items())
def test_known_sentences(words, sentences):
    subject, verb, object_, place = words
    meaning = Meaning(phrase(subject), VERB[verb], phrase(object_), PLACE.get(place))
    assert say(meaning) == dict(zip(["en", "de", "fr", "cs"], sentences, strict=True))


@pytest.mark.parametrize("language", ["en", "de", "fr", "cs"])
def test_no_two_phrases_look_alike_so_a_sentence_has_one_translation(language):
    phrases = [
        Phrase(noun, count, adjective)
        for noun in NOUNS
        for count in (1, 2, 3)
        for adjective in (None, *ADJECTIVES)
    ]
    meanings = [Meaning(phrases[0], VERB["see"], object_) for object_ in phrases] + [
        Meaning(subject, verb, phrases[1] if verb.objects else None, place)
        for subject in phrases
        for verb in VERBS
        for place in (None, *PLACES)
        if subject.count < 3 and subject.noun.kind in verb.subjects and subject != phrases[0]
    ]
    assert len({say(meaning)[language] for meaning in meanings}) == len(meanings)
