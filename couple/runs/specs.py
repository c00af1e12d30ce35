"""Opens the spec that a user names, which may be one that a run has stored."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from couple.runs.artifact import Artifact
from couple.runs.checkpoint import SPEC
from couple.runs.inputs import INPUTS, LAST_SPEC
from couple.runs.migrations import load_stored_spec, upgraded_spec
from couple.runs.moved import with_moved_paths
from couple.runs.run import Run
from couple.spec.loading import checked_spec, load_spec, read_spec_file
from couple.spec.schema import Spec


def open_spec(source: str | os.PathLike[str] | Mapping[str, Any], settings: Sequence[str] = ()) -> Spec:
    """A run's own spec keeps the defaults of its release, and follows the files that moved with the run."""
    if isinstance(source, Mapping):
        return load_spec(source, settings)
    path = Path(source).absolute()
    if path.name == SPEC and (run := Artifact.named(path.parent).run):
        return with_moved_paths(load_stored_spec(path, settings), run.path)
    if path.match(f"{INPUTS}/{LAST_SPEC}") and Run(path.parents[1]).exists():
        spec = checked_spec(upgraded_spec(read_spec_file(path)), settings, str(path), path.parent)
        return with_moved_paths(spec, path.parents[1])
    return load_spec(source, settings)
