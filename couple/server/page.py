"""Builds the page at `/`, which is one HTML file with its style and scripts inside."""

import base64
import hashlib
from dataclasses import dataclass
from pathlib import Path

import jinja2

from couple.documents import EXTENSIONS
from couple.documents.job import is_right_to_left
from couple.server.languages import Languages, name, native_name
from couple.server.options import ServerOptions
from couple.translate.faults import Fault, FaultKind
from couple.translate.translator import Translator
from langbins.directions import Direction

# The scripts become one module, in this order.
_FILES = ("page.html", "page.css", "page_requests.js", "page_text.js", "page_files.js")
# What a visitor reads in place of the warnings that are written for a model's maker.
_PLAIN_WORDS = {
    FaultKind.TOO_LONG: "A very long sentence was translated in pieces",
    FaultKind.CUT: "The end of the translation may be missing",
    FaultKind.UNWRITABLE: "A letter or sign may be missing from the translation",
    FaultKind.LOOP: "The translation repeats itself",
    FaultKind.COPY: "This seems not to have been translated",
    FaultKind.REPAIRED: "A name, number, picture or code may stand in the wrong place",
    FaultKind.REORDERED: "Codes such as %s may stand in the wrong order",
    FaultKind.TAG: "Formatting may be on the wrong words",
    FaultKind.UNREADABLE: "The translator does not know some characters",
}


@dataclass(frozen=True)
class Page:
    """The page, and its Content-Security-Policy."""

    html: str
    # It lets the browser run the page's own style and script, and ask no other server for anything.
    policy: str

    @staticmethod
    def of(languages: Languages, opening: Direction, options: ServerOptions) -> "Page":
        template, style, *scripts = (
            Path(__file__).with_name(name).read_text(encoding="utf-8") for name in _FILES
        )
        script = "\n".join(scripts)
        settings = {
            "languages": [
                {"code": code, "name": name(code), "native": native_name(code), "targets": targets}
                | {"direction": "rtl" if is_right_to_left(code) else "ltr", "via": languages.via(code)}
                | {"zeroShot": languages.zero_shot(code)}
                for code, targets in languages.targets.items()
            ],
            "opening": opening._asdict(),
            "extensions": EXTENSIONS,
            "charLimit": options.char_limit,
            "fileLimit": options.file_limit,
            "plainWords": [(str(Fault(kind))[:-1], words) for kind, words in _PLAIN_WORDS.items()],
        }
        html = jinja2.Template(template, autoescape=True).render(
            style=style,
            script=script,
            settings=settings,
            needs_key=bool(options.api_key),
            takes_suggestions=bool(options.suggestions),
        )
        allowed = f"style-src {_hash(style)}; script-src {_hash(script)}; connect-src 'self'; img-src data:"
        return Page(html, f"default-src 'none'; {allowed}")


def first_direction(translator: Translator, languages: Languages) -> Direction:
    """What a visitor most likely came for: a trained direction into the last model's language."""
    manifests = [router.manifest for router in translator.planner.routers.values()]
    trained = {direction for manifest in manifests for direction in manifest.trained}
    served = [Direction(code, target) for code, targets in languages.targets.items() for target in targets]
    newest = [*manifests[-1].models.values()][-1].control.writes
    return max(served, key=lambda each: (str(each) in trained, each.target in newest, each.source == "en"))


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
