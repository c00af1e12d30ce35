"""The languages that a server offers, and which of them a client's code means."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from langbins.directions import Direction
from langbins.errors import InputError
from langbins.languages import best_match, english_name, expected_script, macrolanguage, parse

# LibreTranslate's own codes, which older clients send.
_ALIASES = {"pb": "pt-BR", "zt": "zh-Hant"}
_LONGEST_SPELLING = 60


class Languages:
    """The served languages, each with those that it translates into, directly or through `pivots`."""

    def __init__(
        self,
        directions: Iterable[Direction],
        pivots: Mapping[Direction, str] = {},
        zero_shot: Collection[Direction] = (),
    ) -> None:
        self.pivots, self._zero_shot = pivots, zero_shot
        pairs = sorted(direction for direction in directions if not direction.denoising)
        if not pairs:
            raise InputError("This model translates between no two languages. Train it on a direction.")
        # A language that is only written has no targets.
        self.targets: dict[str, list[str]] = {code: [] for code in sorted({*(c for p in pairs for c in p)})}
        for source, target in pairs:
            self.targets[source].append(target)

    def serves(self, direction: Direction) -> bool:
        return direction.target in self.targets.get(direction.source, ())

    def via(self, source: str) -> dict[str, str]:
        """Returns the source's targets that are reached through a pivot, each with that language."""
        own = (Direction(source, target) for target in self.targets[source])
        return {each.target: self.pivots[each] for each in own if each in self.pivots}

    def zero_shot(self, source: str) -> list[str]:
        """Returns the source's targets that no pair has trained."""
        return [target for target in self.targets[source] if Direction(source, target) in self._zero_shot]

    def code(self, spelling: str, preferred: Collection[str] = ()) -> str:
        """The served code for any spelling of a language, such as `pt_BR` or `zh-Hans`."""
        wanted = len(spelling) <= _LONGEST_SPELLING and parse(_ALIASES.get(spelling.lower(), spelling))
        if found := wanted and (best_match(wanted, preferred) or best_match(wanted, self.targets)):
            return found
        raise InputError(f"{spelling[:_LONGEST_SPELLING]} is not supported")

    def direction(self, source: str, target: str) -> Direction:
        """A served direction, or one from a language to itself."""
        source = self.code(source, [code for code, targets in self.targets.items() if targets])
        target = self.code(target, self.targets[source])
        direction = Direction(source, target)
        if direction.denoising or self.serves(direction):
            return direction
        raise InputError(
            f"{name(target)} ({target}) is not available as a target language from {name(source)} ({source})"
        )

    def listing(self) -> list[dict[str, object]]:
        """Each language under its own code and its usual one, since Weblate asks only for listed codes."""
        spellings = {code: [code, *self._usual(code)] for code in self.targets}
        return [
            {"code": spelling, "name": name(spelling), "targets": [s for each in to for s in spellings[each]]}
            | ({"via": via} if (via := self.via(code)) else {})
            | ({"zeroShot": untrained} if (untrained := self.zero_shot(code)) else {})
            for code, to in self.targets.items()
            for spelling in spellings[code]
        ]

    def _usual(self, code: str) -> list[str]:
        """`ps` for NLLB's `pbt`, unless `ps` means another of the served languages."""
        usual = macrolanguage(code)
        with suppress(InputError):
            return [usual] if usual != code and best_match(usual, self.targets) == code else []
        return []


def name(code: str) -> str:
    """The English name, with what tells it from other codes of its language, such as a region."""
    english = english_name(code)
    rest = [part for part in code.split("-")[1:] if part != expected_script(code)]
    return f"{english} ({'-'.join(rest)})" if rest and english != code else english


def native_name(code: str) -> str | None:
    from language_data.names import code_to_names

    language, *qualifiers = code.split("-")
    return None if expected_script(code) in qualifiers else code_to_names(language).get(language)
