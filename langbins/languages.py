"""Turns any spelling of a language into one canonical code, and matches codes with one another."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from langbins.errors import InputError

if TYPE_CHECKING:
    from marisa_trie import BytesTrie

_MODEL_TAG = re.compile(r"<2(.+)>|__(.+)__|>>(.+)<<")
_CODE = re.compile(
    r"(?P<language>[a-z]{2,3})(?:-(?P<script>[a-z]{4}))?(?:-r?(?P<region>[a-z]{2}|\d{3}))?"
    r"(?P<rest>(?:-[a-z0-9]{5,8}|-\d[a-z0-9]{3})*(?:-x(?:-[a-z0-9]{1,8})+)?)",
    re.ASCII,
)
_LOCALE = re.compile(r"([a-z]{2,3})(-[a-z]{2})?(?:\.utf-?8)?(?:@([a-z]+))?")
_LOCALE_MODIFIERS = {"latin": "-latn", "cyrillic": "-cyrl", "euro": "", "": ""}
_QUALIFIED_NAME = re.compile(r"(.+?) ?\((.+)\)")
_NO_LANGUAGE = {"und", "mul", "mis", "zxx"}

# Names in common use that CLDR lacks.
_NAMES = {"makassarese": "mak", "meadow mari": "mhr", "voro": "vro", "livvi": "olo"}
# Where CLDR's replacement is longer or is another language, and M2M-100's own `ns`.
_SHORTEST = {"tl": "tl", "tgl": "tl", "sh": "sh", "hbs": "sh", "fat": "fat", "ns": "nso"}
# Beyond CLDR's list: the member that stands for its macrolanguage in translation models.
_MACROLANGUAGES = {"nb": "no", "pbt": "ps", "quy": "qu", "fuv": "ff", "fil": "tl"}
# Where langcodes knows no script, or another than the one that translation data is in.
_SCRIPTS = {
    **dict.fromkeys(["acm", "acq", "ajp", "apc", "azb", "pbt", "prs"], "Arab"),
    **dict.fromkeys(["cjk", "crh", "dik", "liv", "lud", "lus", "olo", "quy"], "Latn"),
}


class _Tag(NamedTuple):
    """The parts of a BCP 47 language tag."""

    language: str
    script: str = ""
    region: str = ""
    rest: str = ""


def canonical(spelling: str) -> str:
    """The shortest BCP 47 form of a code, a model's tag or a language's name."""
    if code := parse(spelling):
        return code
    similar = ", ".join(_similar_names(spelling))
    raise InputError(
        f"{spelling!r} is not a known language, or is the name of several. "
        + (f"Near ones: {similar}. " if similar else "")
        + "Use an ISO 639 code such as et or liv, or a private one from qaa to qtz."
    )


@lru_cache(maxsize=4096)
def parse(spelling: str) -> str | None:
    """Like `canonical`, with None for what is not a language."""
    spelling = spelling.strip()
    if tag := _MODEL_TAG.fullmatch(spelling):
        return parse_code(tag[tag.lastindex or 0])
    return parse_code(spelling) or _parse_name(spelling)


def parse_code(spelling: str) -> str | None:
    """Like `parse`, for codes only."""
    tag = _split(spelling)
    if tag is None:
        return None
    # Without a known script, `xyz_Latn` is still the usual way to write plain `xyz`.
    usual = _usual_script(tag.language, tag.region) or "Latn"
    script = "" if tag.script == usual else tag.script
    return "-".join(part for part in (tag.language, script, tag.region, tag.rest) if part)


def best_match(language: str, offered: Iterable[str]) -> str | None:
    """The offered code that is `language`, or differs from it only by region or macrolanguage."""
    codes = set(offered)
    if language in codes:
        return language
    distances = {code: far for code in codes if (far := _distance(language, code)) is not None}
    best = sorted(code for code, far in distances.items() if far == min(distances.values()))
    if len(best) > 1:
        raise InputError(f"{language} could be any of {', '.join(best)}. Use one of these codes.")
    return best[0] if best else None


def near(language: str, offered: Iterable[str]) -> list[str]:
    """The few offered codes that someone who wrote `language` may have meant, likeliest first."""
    codes = sorted(set(offered))
    by_name = {english_name(code).casefold(): code for code in codes}
    named = difflib.get_close_matches(english_name(language).casefold(), by_name, cutoff=0.75)
    related = [code for code in codes if _family(code) == _family(language)]
    related.sort(key=lambda code: code.split("-")[0] != language.split("-")[0])
    spelled = difflib.get_close_matches(language, codes)
    return list(dict.fromkeys([*related, *(by_name[name] for name in named), *spelled]))[:5]


@cache
def english_name(language: str) -> str:
    """The name for prompts: "German" for `de` and `de-AT`. The code itself where there is none."""
    from language_data.names import code_to_names

    tag = _split(language)
    name = tag and code_to_names(tag.language).get("en")
    if not tag or not name:
        return language
    script = expected_script(language)
    if script and script != (_usual_script(tag.language) or script):
        return f"{name} ({code_to_names(script).get('en', script)})"
    return name


def expected_script(language: str) -> str | None:
    """The ISO 15924 script that text in this language is expected in."""
    tag = _split(language)
    return tag and (tag.script or _usual_script(tag.language, tag.region))


def is_common(language: str) -> bool:
    """Whether it is a better known language, one whose script is on record."""
    # Nearly any three letters are the code of some language.
    subtag = language.split("-")[0]
    return len(subtag) == 2 or _usual_script(subtag) is not None


@lru_cache(maxsize=4096)
def _split(spelling: str) -> _Tag | None:
    from langcodes import data_dicts as cldr

    spelling = spelling.lower().replace("_", "-")
    if locale := _LOCALE.fullmatch(spelling):
        language, region, modifier = locale.groups("")
        script = _LOCALE_MODIFIERS.get(modifier)
        spelling = f"{language}{region}-{modifier}" if script is None else f"{language}{script}{region}"
    match = _CODE.fullmatch(spelling)
    if not match:
        return None
    language, script, region, rest = match.groups("")
    language, script, region = _shortest(language), script.title(), region.upper()
    if region == "XX" or (language, region) == ("ar", "AR"):  # mBART's ways to say "anywhere"
        region = ""
    if (language, script) == ("ko", "Hang"):
        script = "Kore"
    variants = rest.split("-x-")[0].split("-")[1:]
    known = (
        cldr.VALIDITY.fullmatch(language)
        and language not in _NO_LANGUAGE
        and (not script or script in cldr.ALL_SCRIPTS)
        and all(cldr.VALIDITY.fullmatch(part) for part in (region, *variants) if part)
    )
    return _Tag(language, script, region, rest[1:]) if known else None


def _shortest(subtag: str) -> str:
    from langcodes import data_dicts as cldr

    if subtag in _SHORTEST:
        return _SHORTEST[subtag]
    if "-" not in (replacement := cldr.LANGUAGE_REPLACEMENTS.get(subtag, subtag)):
        subtag = replacement
    return min(subtag, cldr.NORMALIZED_MACROLANGUAGES.get(subtag, subtag), key=len)


def _usual_script(subtag: str, region: str = "") -> str | None:
    from langcodes.data_dicts import LIKELY_SUBTAGS

    if subtag in _SCRIPTS:
        return _SCRIPTS[subtag]
    for key in (f"{subtag}-{region}", subtag, macrolanguage(subtag)):
        if key in LIKELY_SUBTAGS:
            return LIKELY_SUBTAGS[key].split("-")[1]
    return None


def macrolanguage(subtag: str) -> str:
    """Only for its standard member: Võro belongs to Estonian, but an Estonian model does not know it."""
    from langcodes.data_dicts import NORMALIZED_MACROLANGUAGES

    return _MACROLANGUAGES.get(subtag) or NORMALIZED_MACROLANGUAGES.get(subtag, subtag)


def _family(code: str) -> str:
    from langcodes.data_dicts import MACROLANGUAGES

    subtag = code.split("-")[0]
    return MACROLANGUAGES.get(subtag, subtag)


def _distance(language: str, code: str) -> tuple[bool, bool, bool] | None:
    """Sorts the codes that can serve a language, best first. None for one that cannot."""
    wanted, offer = _split(language), _split(code)
    if not wanted or not offer or wanted.rest != offer.rest:
        return None
    if macrolanguage(wanted.language) != macrolanguage(offer.language):
        return None
    if expected_script(language) != expected_script(code):
        return None
    return wanted.language != offer.language, wanted.region != offer.region, bool(offer.region)


def _parse_name(spelling: str) -> str | None:
    name = " ".join(unicodedata.normalize("NFC", spelling).replace("_", " ").split())
    if not name[:1].isalpha() or len(name) > 60:
        return None
    if code := _NAMES.get(name.casefold()) or _look_up("language", name):
        return parse_code(code)
    if (parts := _QUALIFIED_NAME.fullmatch(name)) and (code := _look_up("language", parts[1])):
        if (repeated := parse_code(parts[2])) and repeated.split("-")[0] == parse_code(code):
            return repeated  # "German (de)"
        qualifier = _look_up("script", parts[2]) or _look_up("territory", parts[2]) or parts[2]
        return parse_code(f"{code}-{qualifier}")
    return None


def _look_up(category: str, name: str) -> str | None:
    """Exact names only, English ones first: langcodes' own search reads "toba_batak" as Toba."""
    from language_data.names import normalize_name

    key = normalize_name(name)
    # Very short names in other languages collide with ordinary words and mistyped codes.
    for written_in in ("en", "und") if len(key) > 3 or not key.isascii() else ("en",):
        if codes := _names(category, written_in).get(key):
            return codes[0].decode()
    return None


@cache
def _names(category: str, written_in: str) -> "BytesTrie":
    from language_data.names import load_trie
    from language_data.util import data_filename

    return load_trie(data_filename(f"trie/{written_in}/name_to_{category}.marisa"))


def _similar_names(spelling: str) -> list[str]:
    word = spelling.strip().casefold()[:60]
    codes = {name: parse_code(code.decode()) for name, code in _names("language", "en").items()}
    names = [name for name in codes if word in name.split()]
    names += difflib.get_close_matches(word, codes, n=5, cutoff=0.75)
    first = parse_code(re.split(r"[-_]", word)[0])
    found = [code for code in dict.fromkeys([first, *(codes[name] for name in names)]) if code]
    found.sort(key=lambda code: not is_common(code))
    return [f"{code} ({english_name(code)})" for code in found[:5]]
