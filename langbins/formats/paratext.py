"""Finds the books, language and versification of a Paratext project, a folder of USFM files or one book."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from langbins import languages
from langbins.corpus import Corpus
from langbins.errors import InputError
from langbins.formats import markup, names, usfm, versification
from langbins.formats.columns import serves
from langbins.formats.text import first_bytes, preview
from langbins.formats.versification import Versification

_SETTINGS = ("LanguageIsoCode", "Language", "Versification", "Encoding", "FileNamePostPart")


@dataclass(frozen=True)
class Project:
    """One translation. A single book is read with the settings that lie beside it."""

    path: Path
    settings: Mapping[str, str]
    encoding: str | None
    # Its files that are not books, by their names in lower case.
    support: Mapping[str, Path]

    @staticmethod
    def of(path: Path, encoding: str | None) -> "Project":
        folder = path if path.is_dir() else path.parent
        support = {
            file.name.lower(): file
            for file in _files(folder)
            if file.name.lower() == "settings.xml" or file.suffix.lower() == ".vrs"
        }
        settings = _settings(support["settings.xml"]) if "settings.xml" in support else {}
        page = settings.get("Encoding", "")
        own = f"cp{page}" if page.isdigit() and page != "65001" else None
        return Project(path, settings, encoding or own, support)

    def book_files(self) -> list[Path]:
        if not self.path.is_dir():
            return [self.path]
        files = [file for file in _files(self.path) if not file.name.startswith(".")]
        ending = self.settings.get("FileNamePostPart", "").lower()
        own = [file for file in files if ending and file.name.lower().endswith(ending)]
        return own or [file for file in files if file.suffix.lower() in usfm.EXTENSIONS]

    def books(self) -> dict[str, Path]:
        """By their codes. Paratext leaves empty files for books that are not begun."""
        books: dict[str, Path] = {}
        for file in self.book_files():
            if (head := preview(first_bytes(file), self.encoding)).strip():
                book = usfm.book_of(file, head)
                if books.setdefault(book, file) != file:
                    raise InputError(
                        f"{books[book]} and {file} both hold {book}. "
                        "Keep each translation in a folder of its own, or name the files."
                    )
        return books

    def language(self) -> str | None:
        """From its settings, else from the name of the file or folder."""
        code, script, region, *_ = f"{self.settings.get('LanguageIsoCode', '')}::".split(":")
        tag = "-".join(filter(None, (code, script, region)))
        if declared := languages.parse_code(tag) or languages.parse(self.settings.get("Language", "")):
            return declared
        folder = self.path.absolute()
        if not self.path.is_dir():
            folder, named = folder.parent, names.named_language(self.path)
            # EST.usfm is Esther, and no Estonian.
            if named and named not in map(languages.parse_code, self.books()):
                return named
        named = names.file_language(folder.name)
        return named if named and languages.is_common(named) else None

    @property
    def versification_name(self) -> str | None:
        return versification.NAMES.get(self.settings.get("Versification", ""))

    def declared(self) -> Versification | None:
        """The table that its settings name, if that is at hand."""
        name = self.versification_name
        if name in versification.BUILT_IN:
            return versification.built_in(name)
        table = self.support.get(f"{name}.vrs")
        return versification.read(table) if table else None

    def custom(self) -> Versification:
        table = self.support.get("custom.vrs")
        return versification.read(table) if table else Versification()


def is_scripture(path: Path, encoding: str | None) -> bool:
    if path.is_dir():
        return bool(Project.of(path, encoding).book_files())
    if not path.is_file():
        return False
    text = preview(first_bytes(path), encoding)
    return usfm.recognises(text) or (not text.strip() and path.suffix.lower() in usfm.EXTENSIONS)


def files_read(path: Path, encoding: str | None) -> list[Path]:
    """Every file that a corpus's path stands for."""
    if not is_scripture(path, encoding):
        return [path]
    project = Project.of(path, encoding)
    return [*project.book_files(), *project.support.values()]


def grouped(given: Sequence[tuple[Path, str | None]], options: Corpus) -> list[dict[str, Path]]:
    """The files of one corpus by language or, where a language has several files, those of each book."""
    projects = [Project.of(path, options.encoding) for path, _ in given]
    known = [label or project.language() for project, (_, label) in zip(projects, given, strict=True)]
    sides = list(zip(projects, _completed(projects, known, options.languages), strict=True))
    groups = [sides]
    if len({language for _, language in sides}) < len(sides):
        folders = [side for side in sides if side[0].path.is_dir()]
        by_book = defaultdict(list)
        for project, language in sides:
            for book in () if project.path.is_dir() else project.books():
                by_book[book].append((project, language))
        groups = [[*group, *folders] for group in by_book.values()] + [folders] * (len(folders) > 1)
    return [_by_language(group) for group in groups if group]


def _completed(projects: Sequence[Project], known: Sequence[str | None], asked: Sequence[str]) -> list[str]:
    """Those without a language take what is left of `languages`, folder by folder or else book by book."""
    free = [language for language in asked if not serves(filter(None, known), language)]
    unnamed = [project for project, language in zip(projects, known, strict=True) if not language]
    homes = [project.path if project.path.is_dir() else project.path.parent for project in unnamed]
    folders = list(dict.fromkeys(homes))
    books = [project.books().keys() for project in unnamed]
    turns = [
        folders.index(home) if len(folders) > 1 else books[:index].count(books[index])
        for index, home in enumerate(homes)
    ]
    if unnamed and max(turns) + 1 != len(free):
        raise InputError(
            f"{unnamed[0].path} is USFM, and neither a Settings.xml nor its name says its language. "
            f"Give it as et={unnamed[0].path}, or set `languages` (--languages) to one for each translation."
        )
    left = (free[turn] for turn in turns)
    return [language or next(left) for language in known]


def _by_language(sides: Sequence[tuple[Project, str]]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for project, language in sides:
        if files.setdefault(language, project.path) != project.path:
            raise InputError(
                f"{files[language]} and {project.path} are both in {language}. "
                f"Leave one out, or give its own language, as in et={project.path}."
            )
    return files


def _settings(path: Path) -> dict[str, str]:
    if markup.root_name(preview(first_bytes(path))) != "ScriptureText":
        return {}  # some other program's
    units = markup.units(Corpus(path), "ScriptureText", *_SETTINGS)
    return {markup.local_name(unit): (unit.text or "").strip() for unit in units}


def _files(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(file for file in folder.iterdir() if file.is_file())
    return []
