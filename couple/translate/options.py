"""The options of a translation, with their limits. They are checked before any model loads."""

from dataclasses import dataclass

from couple.translate.glossary import Glossary
from langbins.errors import InputError

DEFAULT_BEAMS = 4
# Each beam holds a row of logits and its own cache.
MAX_BEAMS = 256
MAX_ALTERNATIVES = 32


@dataclass(frozen=True)
class Decoding:
    """How to translate. The defaults are those of validation and back-translation."""

    beams: int = DEFAULT_BEAMS
    split: bool = True
    protect: bool = False
    keep_layout: bool = False
    glossary: Glossary | None = None
    alternatives: int = 0
    # Whether a sentence that loops, or has a wrong number, is decoded again.
    mend: bool = True

    def __post_init__(self) -> None:
        limits = {
            "beams": (self.beams, 1, MAX_BEAMS),
            "alternatives": (self.alternatives, 0, MAX_ALTERNATIVES),
        }
        for name, (count, least, most) in limits.items():
            if not least <= count <= most:
                raise InputError(
                    f"The count of {name} must be at least {least} and at most {most}, not {count}."
                )

    @property
    def searched_beams(self) -> int:
        """Each alternative needs a beam of its own."""
        return max(self.beams, self.alternatives + 1)
