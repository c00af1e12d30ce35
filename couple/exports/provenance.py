"""What a model card says of the training: the corpora with their terms, and the directions that failed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from couple.exports.scores import verdicts_of
from couple.runs.artifact import Artifact
from couple.runs.checkpoint import SPEC
from couple.runs.migrations import load_stored_spec
from couple.spec.schema import CorpusSpec, RunModel
from langbins.errors import InputError

# A pack has no spec and no scores, so this file carries the facts into what is made from it.
PROVENANCE = "provenance.json"


class Terms(BaseModel, frozen=True):
    """A training corpus's name, without the path to it, and what its spec says of its terms."""

    name: str
    license: str | None = None
    credit: str | None = None


class Provenance(BaseModel, frozen=True):
    """The corpora that a system was trained on, in all its runs, and its verdicts by direction."""

    corpora: list[Terms] = []
    # The runs and packs whose corpora are not known, since they are gone or never recorded them.
    unknown: list[str] = []
    verdicts: dict[str, str] = {}


def provenance_of(artifacts: Sequence[Artifact]) -> Provenance:
    found = [each for artifact in artifacts for each in _history(artifact, set())]
    corpora = dict.fromkeys(terms for each in found for terms in each.corpora)
    # A later run may state the terms of a corpus that an earlier one only named.
    stated = {terms.name for terms in corpora if terms.license}
    verdicts: dict[str, str] = {}
    for artifact in artifacts:
        verdicts |= _packed(artifact).verdicts if artifact.kind == "pack" else verdicts_of(artifact)
    return Provenance(
        corpora=[terms for terms in corpora if terms.license or terms.name not in stated],
        unknown=list(dict.fromkeys(name for each in found for name in each.unknown)),
        verdicts=verdicts,
    )


def _history(artifact: Artifact, seen: set[Path]) -> Iterator[Provenance]:
    """Yields the artifact's own corpora, then those of each run or pack that it took a model from."""
    if (place := artifact.path.resolve()) in seen:
        return
    seen.add(place)
    try:
        spec = artifact.run.spec() if artifact.run else load_stored_spec(artifact.path / SPEC)
    except (InputError, OSError):
        yield _packed(artifact)
        return
    yield Provenance(corpora=[_terms(corpus) for corpus in spec.data.train])
    for model in spec.models.values():
        if isinstance(model.from_, RunModel):
            yield from _history(Artifact.named(model.from_.run), seen)


def _packed(artifact: Artifact) -> Provenance:
    with suppress(OSError, ValueError):
        return Provenance.model_validate_json((artifact.path / PROVENANCE).read_bytes())
    return Provenance(unknown=[artifact.path.resolve().name])


def _terms(corpus: CorpusSpec) -> Terms:
    paths = [corpus.path] if corpus.path else (corpus.files or {}).values()
    name = " + ".join(Path(path).name for path in paths)
    if corpus.dataset:
        name = Path(corpus.dataset).name if Path(corpus.dataset).is_absolute() else corpus.dataset
    return Terms(name=name, license=corpus.license, credit=corpus.credit)
