"""Finds the language that the name of a column or of a file declares."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from langbins import languages
from langbins.errors import InputError
from langbins.formats.text import COMPRESSED

SOURCE_WORDS = frozenset({"source", "src", "original", "input"})
TARGET_WORDS = frozenset({"target", "tgt", "trg", "translation", "translated", "output", "reference", "ref"})
TEXT_WORDS = frozenset({"text", "txt", "sentence", "sentences", "sent", "segment", "phrase"})
ROLE_WORDS = SOURCE_WORDS | TARGET_WORDS | TEXT_WORDS

# Most of these are also the code or a name of some language. `columns` and `LANG=FILE` can still name it.
_BOOKKEEPING = """
    age alt author category col comment comments context date day dia doc domain end err gender hyp ids idx
    index key lab label lang language len license line loc male max meta metadata name new note notes num old
    ord org page pos raw ref row score see seg seq set sex sid source speaker split src status sub sum sys tag
    tags tgt tid time title tok top topic trg txt type uid uri url utt val ver
"""
_IN_FILE_NAMES = """
    all bad bak big bin bio bpe csv dat dev law log med mix mono one out pot pre sgm spm tab ted tmp tmx trn
    tst tsv two xlf xls xml zip
"""
BOOKKEEPING = frozenset(_BOOKKEEPING.split())
_FILE_WORDS = BOOKKEEPING | frozenset(_IN_FILE_NAMES.split())
_SPLITS = {"train", "dev", "val", "valid", "validation", "test"}
# These could be two languages each, but at the end of a name or in a cell they mean a region.
REGIONAL = {"fr-ca", "fr_ca", "fr_be", "fr_ch", "de_ch", "nl_be", "it_ch", "en_ca", "en_za", "es_ar", "es_co"}
_SIDE_FOLDERS = SOURCE_WORDS | TARGET_WORDS | {"sources", "references"}
# One of several references: `ref.A`, `refB`, `ref-2`.
_NUMBERED_REFERENCE = re.compile(r"\bref(?:erence)?(?:[a-z]|\d+| \w+)\b")


class FileName(NamedTuple):
    """What a file's name says about its text."""

    language: str | None
    family: str  # the rest of the name, which line-aligned files share
    source_family: str | None = None  # if it is one of several references, the family of their source


def words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


@lru_cache(maxsize=4096)
def column_language(name: str) -> str | None:
    """Returns the language of a column such as `EN`, `Estonian`, `ind_text` or `Target (de)`."""
    if len(name) > 80 or name.strip().casefold() in (*BOOKKEEPING, "a"):  # "A" is the name of a language
        return None
    if language := languages.parse(name.strip(" :*\u200b\ufeff")):
        return language
    parts = re.findall(r"[^\s_.:()\[\]]+", name)
    rest = [part for part in parts if part.casefold() not in ROLE_WORDS]
    return column_language("_".join(rest)) if 0 < len(rest) < len(parts) else None


def check_one_split(parts: Iterable[str], place: str) -> None:
    """Raises if a file's sheets or groups, which are read as one corpus, mix training and test data."""
    splits = sorted({part for part in parts if part.casefold() in _SPLITS})
    if len(splits) > 1:
        raise InputError(f"{place} holds the splits {', '.join(splits)}. Save each in a file of its own.")


def extension(path: Path) -> str:
    """Returns a file's extension in lower case, without that of a compressor."""
    return Path(_uncompressed(path)).suffix.lower()


def has_tags(path: Path) -> bool:
    """Whether it is one of IWSLT's `train.tags.*`, which have lines such as `<talkid>1</talkid>`."""
    return path.name.startswith("train.tags.")


def parse_file_name(path: Path) -> FileName:
    """Reads `train.de`, `Books.cs-en.cs`, `news-ref.est.txt`, `eng_Latn.dev` and `train_en.txt`."""
    parts = _uncompressed(path).split(".")
    # In `Talks.en-fr_ca.fr_ca`, the pair shows that `fr_ca` is one language.
    sides = {side for part in parts if part.count("-") == 1 for side in part.split("-") if "_" in side}
    sides |= REGIONAL & {parts[-1] if parts[-1] != "txt" else "".join(parts[-2:-1])}
    for index in range(len(parts) - 1, -1, -1):
        if index and parts[index] in sides:
            language, rest = languages.parse_code(parts[index]), ""
        else:
            language, rest = (file_language(parts[index]), "") if index else _stem_language(parts[0])
        if language:
            return _file_name(language, [*parts[:index], rest, *parts[index + 1 :]])
    return FileName(None, str(path))


def named_language(path: Path) -> str | None:
    """The language in `lex.jv.sfm`. An extension such as `.sfm` or `.mdf` is the code of a language too."""
    name = Path(_uncompressed(path))
    return parse_file_name(name.with_suffix(".txt") if len(name.suffix) > 3 else name).language


def implied_file_name(path: Path) -> FileName:
    """Reads what is believed only beside a partner: `eng-engwebp.txt`, `test.en-de.src`, `en/train.txt`."""
    name, folder = _uncompressed(path), path.absolute().parent.name
    if (bible := re.match(r"([a-z]{3})-\1[^.]*\.txt", name)) and (language := file_language(bible[1])):
        return FileName(language, "bible")
    if (named := parse_file_name(path)).language:
        return named
    roles = {word.removesuffix("s") for word in words(f"{folder} {name}")}
    is_source, is_target = bool(roles & SOURCE_WORDS), bool(roles & TARGET_WORDS)
    if (pair := next(filter(is_pair, name.split(".")), None)) and is_source != is_target:
        return _file_name(languages.parse_code(re.split("[-_]", pair)[is_target]), [name])
    return _file_name(file_language(folder), [name])


def is_side_folder(name: str, language: str | None) -> bool:
    """Whether a folder is named for one side of a corpus, as `et` and `references` are."""
    return name.casefold() in _SIDE_FOLDERS or file_language(name) == language


def _file_name(language: str | None, other_parts: list[str]) -> FileName:
    def family(name: str) -> str:
        return " ".join(word for word in name.split() if word not in ROLE_WORDS)

    name = re.sub(r"[-_. ]+", " ", " ".join(other_parts).casefold())
    of_source = family(_NUMBERED_REFERENCE.sub("", name, count=1))
    return FileName(language, family(name), of_source if of_source != family(name) else None)


def _uncompressed(path: Path) -> str:
    return path.stem if path.suffix.lower() in COMPRESSED else path.name


def _stem_language(stem: str) -> tuple[str | None, str]:
    """Returns the language that ends a stem, if it is a common one, and what is before it."""
    for start in [0, *(separator.end() for separator in re.finditer(r"[-_ ]", stem))]:
        if is_pair(stem[start:]):
            break
        language = file_language(stem[start:])
        if language and (languages.is_common(language) or re.fullmatch(r"[a-z]{3}_[A-Z][a-z]{3}", stem)):
            return language, stem[:start]
    return None, stem


def file_language(part: str) -> str | None:
    if part.casefold() in _FILE_WORDS or is_pair(part):
        return None
    if language := languages.parse_code(part):
        return language
    # "train" and "sample" must not be some language's word for another.
    language = languages.parse(part)
    return language if language and languages.is_common(language) else None


def is_pair(part: str) -> bool:
    """Whether it names two languages, as `en-de` does, though that is also English in Germany."""
    pair = re.fullmatch(r"([a-z]{2,3})[-_]([a-z]{2,3})", part)
    if not pair or part.replace("_", "-") in ("pt-br", "zh-tw") or pair[1] == pair[2]:
        return False
    return all(code not in _FILE_WORDS and languages.parse_code(code) for code in pair.groups())
