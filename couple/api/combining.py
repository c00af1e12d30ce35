"""Sorts the artifacts that are given together into systems, and refuses a model that would be passed over."""

from collections.abc import Sequence
from dataclasses import replace

from couple.runs.artifact import Artifact
from langbins.directions import Direction
from langbins.errors import InputError
from langbins.languages import best_match

_VERBS = ("read", "write")


def by_system(artifacts: Sequence[Artifact]) -> list[list[Artifact]]:
    """Groups the runs and packs of each anchor. An export or a plain model is a system by itself."""
    systems: list[list[Artifact]] = []
    for artifact in artifacts:
        if own := next((system for system in systems if _share_anchor(system[0], artifact)), None):
            own.append(artifact)
        else:
            systems.append([artifact])
    if len(systems) == 1:
        return systems
    placed = [_with_own_locations(system) for system in systems]
    for name in artifacts[0].locations:
        if not any(name in system[0].locations for system in placed):
            raise InputError(
                f'--model: none of the runs refers to a pretrained model "{name}". Check the name.'
            )
    return placed


def _share_anchor(first: Artifact, second: Artifact) -> bool:
    if {first.kind, second.kind} & {"model", "export"}:
        return False
    state = first.state()
    return second.state().has_anchor(state.manifest.models[state.anchor], state.identity(state.anchor))


def _with_own_locations(system: list[Artifact]) -> list[Artifact]:
    own = [each.with_own_locations().locations for each in system if each.kind != "export"]
    return [replace(each, locations={k: v for one in own for k, v in one.items()}) for each in system]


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
    from couple.pretrained.hashing import digest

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
