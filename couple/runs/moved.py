"""Finds the files that have moved together with a run, as from one mounted drive to another.

What is found is only a candidate: corpora are then compared by content, and models by their hash.
"""

import os
from collections.abc import Mapping
from pathlib import Path, PurePosixPath, PureWindowsPath

from couple.runs.inputs import is_round, own_inputs
from couple.spec.loading import with_paths
from couple.spec.schema import Spec


def found_near(path: str, folder: Path) -> str:
    """Looks for a path that is gone in `folder` and above it. The match with the most parts wins."""
    old = PureWindowsPath(path) if PureWindowsPath(path).drive else PurePosixPath(path)
    if not old.is_absolute() or os.path.exists(path):  # noqa: PTH110 (Path raises on a name that is too long)
        return path
    folder = Path(os.path.abspath(folder))  # noqa: PTH100 (it also removes "..")
    tails = (old.parts[start:] for start in range(1, len(old.parts)))
    places = (str(above.joinpath(*tail)) for tail in tails for above in (folder, *folder.parents))
    return next(filter(os.path.exists, places), path)


def with_moved_paths(spec: Spec, run: Path, known: Mapping[str, str] = {}) -> Spec:
    """Corrects the paths of a spec that `run` stored. `known` maps old paths to new ones."""
    own = own_inputs(run)

    def place(path: str) -> str:
        ending = "/".join(PureWindowsPath(path).parts[-2:])
        found = str(own[ending].absolute()) if ending in own else known.get(path) or found_near(path, run)
        # A round may be still to come, or deleted.
        return str(run.absolute() / ending) if is_round(ending) and not Path(found).exists() else found

    return with_paths(spec, place, place)
