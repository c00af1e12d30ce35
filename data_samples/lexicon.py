"""The words of the sample corpus, with every form that the grammar does not derive by rule."""

# One line for each word reads better than the line limit.
# ruff: noqa: E501

from dataclasses import dataclass
from enum import Flag, auto


class Kind(Flag):
    """What a noun stands for, which decides the verbs and adjectives that it goes with."""

    ADULT = auto()
    CHILD = auto()
    ANIMAL = auto()
    THING = auto()


ADULT, CHILD, ANIMAL, THING = Kind
PERSON = ADULT | CHILD
ALIVE = PERSON | ANIMAL
NOTHING = Kind(0)


@dataclass(frozen=True)
class Noun:
    """Each language's forms, separated by spaces. Genders are m, f and n.

    en: singular, plural
    de: gender, nominative singular, accusative singular, plural
    fr: gender, singular, plural
    cs: gender in the singular and in the plural (a is the animate masculine), then the nominative
        singular and plural, then the accusative singular and plural
    """

    kind: Kind
    en: str
    de: str
    fr: str
    cs: str


@dataclass(frozen=True)
class Adjective:
    """Each language's forms, separated by spaces.

    de: the stem
    fr: masculine, feminine, and the masculine before a vowel where it differs
    cs: the stem, then the animate nominative plural, where the stem's last consonant may change
    """

    describes: Kind
    en: str
    de: str
    fr: str
    cs: str
    precedes_in_french: bool = False


@dataclass(frozen=True)
class Verb:
    """The present tense's third person in each language: singular/plural."""

    subjects: Kind
    objects: Kind
    en: str
    de: str
    fr: str
    cs: str


@dataclass(frozen=True)
class Place:
    en: str
    de: str
    fr: str
    cs: str


NOUNS = (
    Noun(ADULT, "man men", "m Mann Mann Männer", "m homme hommes", "a a muž muži muže muže"),
    Noun(ADULT, "woman women", "f Frau Frau Frauen", "f femme femmes", "f f žena ženy ženu ženy"),
    Noun(ADULT, "king kings", "m König König Könige", "m roi rois", "a a král králové krále krále"),
    Noun(ADULT, "aunt aunts", "f Tante Tante Tanten", "f tante tantes", "f f teta tety tetu tety"),
    Noun(ADULT, "cook cooks", "m Koch Koch Köche", "m cuisinier cuisiniers", "a a kuchař kuchaři kuchaře kuchaře"),
    Noun(CHILD, "boy boys", "m Junge Jungen Jungen", "m garçon garçons", "a a kluk kluci kluka kluky"),
    Noun(CHILD, "girl girls", "n Mädchen Mädchen Mädchen", "f fille filles", "f f dívka dívky dívku dívky"),
    Noun(CHILD, "child children", "n Kind Kind Kinder", "m enfant enfants", "n f dítě děti dítě děti"),
    Noun(ANIMAL, "dog dogs", "m Hund Hund Hunde", "m chien chiens", "a a pes psi psa psy"),
    Noun(ANIMAL, "cat cats", "f Katze Katze Katzen", "m chat chats", "f f kočka kočky kočku kočky"),
    Noun(ANIMAL, "horse horses", "n Pferd Pferd Pferde", "m cheval chevaux", "a a kůň koně koně koně"),
    Noun(ANIMAL, "bird birds", "m Vogel Vogel Vögel", "m oiseau oiseaux", "a a pták ptáci ptáka ptáky"),
    Noun(ANIMAL, "cow cows", "f Kuh Kuh Kühe", "f vache vaches", "f f kráva krávy krávu krávy"),
    Noun(ANIMAL, "pig pigs", "n Schwein Schwein Schweine", "m cochon cochons", "n n prase prasata prase prasata"),
    Noun(THING, "book books", "n Buch Buch Bücher", "m livre livres", "f f kniha knihy knihu knihy"),
    Noun(THING, "car cars", "n Auto Auto Autos", "f voiture voitures", "n n auto auta auto auta"),
    Noun(THING, "table tables", "m Tisch Tisch Tische", "f table tables", "m m stůl stoly stůl stoly"),
    Noun(THING, "chair chairs", "m Stuhl Stuhl Stühle", "f chaise chaises", "f f židle židle židli židle"),
    Noun(THING, "coat coats", "m Mantel Mantel Mäntel", "m manteau manteaux", "m m kabát kabáty kabát kabáty"),
    Noun(THING, "bag bags", "f Tasche Tasche Taschen", "m sac sacs", "f f taška tašky tašku tašky"),
)  # fmt: skip

# No big man or old girl: "grand homme" and "vieille fille" mean something else.
ADJECTIVES = (
    Adjective(CHILD | ANIMAL | THING, "small", "klein", "petit petite", "mal malí", precedes_in_french=True),
    Adjective(ANIMAL | THING, "big", "groß", "grand grande", "velk velcí", precedes_in_french=True),
    Adjective(ADULT | ANIMAL | THING, "old", "alt", "vieux vieille vieil", "star staří", precedes_in_french=True),
    Adjective(ADULT | ANIMAL, "young", "jung", "jeune jeune", "mlad mladí", precedes_in_french=True),
    Adjective(ALIVE, "tired", "müd", "fatigué fatiguée", "unaven unavení"),
    Adjective(ALIVE, "sad", "traurig", "triste triste", "smutn smutní"),
    Adjective(ANIMAL | THING, "black", "schwarz", "noir noire", "čern černí"),
    Adjective(ANIMAL | THING, "white", "weiß", "blanc blanche", "bíl bílí"),
    Adjective(THING, "red", "rot", "rouge rouge", "červen červení"),
    Adjective(THING, "green", "grün", "vert verte", "zelen zelení"),
)  # fmt: skip

VERBS = (
    Verb(ALIVE, ALIVE | THING, "sees/see", "sieht/sehen", "voit/voient", "vidí/vidí"),
    Verb(ALIVE, ALIVE, "hears/hear", "hört/hören", "entend/entendent", "slyší/slyší"),
    Verb(ALIVE, ALIVE | THING, "looks for/look for", "sucht/suchen", "cherche/cherchent", "hledá/hledají"),
    Verb(PERSON, ALIVE | THING, "draws/draw", "zeichnet/zeichnen", "dessine/dessinent", "kreslí/kreslí"),
    Verb(PERSON, ANIMAL | THING, "buys/buy", "kauft/kaufen", "achète/achètent", "kupuje/kupují"),
    Verb(PERSON, ANIMAL | THING, "sells/sell", "verkauft/verkaufen", "vend/vendent", "prodává/prodávají"),
    Verb(PERSON, ANIMAL, "feeds/feed", "füttert/füttern", "nourrit/nourrissent", "krmí/krmí"),
    Verb(ALIVE, NOTHING, "sleeps/sleep", "schläft/schlafen", "dort/dorment", "spí/spí"),
    Verb(ALIVE, NOTHING, "waits/wait", "wartet/warten", "attend/attendent", "čeká/čekají"),
)

PLACES = (
    Place("in the park", "im Park", "dans le parc", "v parku"),
    Place("in the garden", "im Garten", "dans le jardin", "na zahradě"),
    Place("in the forest", "im Wald", "dans la forêt", "v lese"),
    Place("in the village", "im Dorf", "dans le village", "ve vesnici"),
    Place("at the market", "auf dem Markt", "au marché", "na trhu"),
)
