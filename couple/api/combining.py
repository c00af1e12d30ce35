"""Refuses runs that are given together, where one of them would be passed over."""

from collections.abc import Sequence

from couple.pretrained.hashing import digest
from couple.runs.artifact import Artifact
from langbins.directions import Direction
from langbins.errors import InputError
from langbins.languages import best_match

_VERBS = ("read", "write")


def require_one_choice(artifacts: Sequence[Artifact], direction: Direction | None) -> None:
    """Raises if two artifacts have different models for one language, since only the first would be used.

    With a `direction`, only its languages count.
    """
    if len(artifacts) < 2 or any(each.kind in ("model", "export") for each in artifacts):
        return  # Opening them says what does not combine.
    holders: dict[tuple[str, str], tuple[Artifact, str | None]] = {}
    for artifact in artifacts:
        for (verb, language), key in _models_by_language(artifact).items():
            first, first_key = holders.setdefault((verb, language), (artifact, key))
            is_asked = direction is None or best_match(direction[_VERBS.index(verb)], [language])
            if is_asked and key != first_key:
                choice = (
                    "pick the models with --route"
                    if direction
                    else "export one's other languages as a pack with --route, and give that"
                )
                raise InputError(
                    f'{first.name} and {artifact.name} both {verb} "{language}", with different models. '
                    f"Give only one of them, or {choice}. To compare them, use `couple evaluate --against`."
                )


def _models_by_language(artifact: Artifact) -> dict[tuple[str, str], str | None]:
    """Returns a hash of the first model that reads, or writes, each language. The shared anchor has None."""
    state = artifact.state()
    found: dict[tuple[str, str], str | None] = {}
    for name in state.manifest.models:
        key = (
            None if name == state.anchor else digest(state.tensors_of(name).values(), [state.identity(name)])
        )
        control = state.manifest.learned(name)
        for verb, languages in zip(_VERBS, (control.reads, control.writes), strict=True):
            found = {(verb, language): key for language in languages} | found
    return found
