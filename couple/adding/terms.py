"""Gives the corpora of an `add-language` command its `--license` and `--credit`."""

from dataclasses import replace

from couple.adding.corpus import files_of
from couple.adding.options import Addition
from couple.adding.rounds import Round
from couple.spec.schema import CorpusSpec, Spec


def with_terms(round_: Round, addition: Addition, license: str | None, credit: str | None) -> Round:
    """Fills in the terms that a corpus lacks. The stored plan has none, so that a resume can add them."""
    if not (license or credit):
        return round_
    corpora = (*addition.data, *addition.dictionaries, *addition.monolingual)
    given = {str(path.resolve()) for corpus in corpora for path in corpus.paths}

    def stated(corpus: CorpusSpec) -> CorpusSpec:
        terms = {"license": corpus.license or license, "credit": corpus.credit or credit}
        own = {key: value for key, value in terms.items() if value and files_of(corpus) & given}
        return corpus.with_values(**own)

    spec = Spec.model_validate(round_.spec)
    data = spec.data.with_values(train=list(map(stated, spec.data.train)))
    return replace(round_, spec=spec.with_values(data=data).as_json(given_only=True))
