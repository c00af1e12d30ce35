"""The licence of a pretrained model that an export holds or needs."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from couple.families.m2m import Nllb
from couple.models.config import Manifest
from couple.pretrained.source import Source

_NLLB = "cc-by-nc-4.0"
_HUB_SECONDS = 5


@dataclass(frozen=True)
class Licence:
    """A pretrained model's licence. `name` is the hub's identifier, or None where none was found."""

    model: str
    is_anchor: bool
    name: str | None

    @property
    def forbids_commerce(self) -> bool:
        return "-nc" in (self.name or "").lower()

    def __str__(self) -> str:
        subject = f"The anchor, {self.model}," if self.is_anchor else f"The pretrained model {self.model}"
        if self.name is None:
            return f"{subject} states no licence that couple could find. Look it up before you share this."
        limit = " It allows non-commercial use only, also of this export." if self.forbids_commerce else ""
        return f"{subject} has the licence {self.name}.{limit}"


def licences_in(manifest: Manifest) -> list[Licence]:
    """Reads the licence from each pretrained model's card. NLLB without a card is known by its tags."""
    found = []
    for index, model in enumerate(manifest.models.values()):
        if model.source:
            is_nllb = any(re.fullmatch(Nllb.tag_pattern, tag) for tag in model.tags.values())
            name = _stated(model.source) or (_NLLB if is_nllb else None)
            found.append(Licence(public_name(model.source), index == 0, name))
    return found


def public_name(source: Source) -> str:
    """Returns a hub name, or a folder's name without the path to it."""
    return source.name if source.revision else Path(source.name).name


def _stated(source: Source) -> str | None:
    from huggingface_hub import hf_hub_download, metadata_load

    # A card may be missing, malformed or out of reach, each with errors of its own. None may stop an export.
    with suppress(Exception):
        card = Path(source.name, "README.md")
        if source.revision:
            card = Path(
                hf_hub_download(source.name, card.name, revision=source.revision, etag_timeout=_HUB_SECONDS)
            )
        stated = (metadata_load(card) or {})["license"]
        return stated if isinstance(stated, str) else ", ".join(stated)
    return None
