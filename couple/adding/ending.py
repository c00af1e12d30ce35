"""The new directions' scores, and what became of the old ones."""

from collections.abc import Mapping, Sequence
from itertools import islice

from couple.console import console, printable, show_table
from couple.data.corpora import read_corpora
from couple.models.blueprint import Manifest
from couple.models.coupling import Coupling
from couple.runs import checkpoint
from couple.runs.folder import Run
from couple.team import Team
from couple.translate.evaluation import Asked, evaluate
from couple.translate.loading import load_translator
from couple.translate.plain import is_plain, plain_translator
from couple.translate.tables import show_evaluation
from couple.translate.translator import Decoding, Remarks, Translator
from langbins.bins import Direction
from langbins.cleaning import Cleaning
from langbins.directions import directions_in, matches
from langbins.store import Store
from langbins.table import Table

_SENTENCES = 32
_DIRECTIONS = 3


def show_ending(model: str, run: Run, store: Store, team: Team, locations: Mapping[str, str]) -> None:
    """`model` is what the language was added to."""
    data = run.spec().data
    tables = [entry.table for entry in read_corpora(data.valid, store, Cleaning())]
    trained = [pattern for corpus in data.train for pattern in corpus.directions or []]
    held = dict.fromkeys(direction for table in tables for direction in directions_in(table))
    new = [one for one in held if not one.denoising and any(matches(pattern, one) for pattern in trained)]
    if new:
        report = evaluate(str(run.path), tables, Asked(list(map(str, new))), team, store.root)
        if team.is_first:
            _result("\nThe new directions, on the validation rows that also chose the checkpoint:")
            show_evaluation(report)
    _show_old_directions(model, run, tables, new, team, locations)


def _show_old_directions(
    model: str,
    run: Run,
    tables: Sequence[Table],
    new: Sequence[Direction],
    team: Team,
    locations: Mapping[str, str],
) -> None:
    texts = {
        code: list(islice(filter(None, column), _SENTENCES))
        for table in tables
        for code, column in table.columns.items()
    }
    manifest = Manifest.model_validate_json((run.best() / checkpoint.SYSTEM).read_bytes())
    anchor = next(iter(manifest.models))
    source = manifest.models[anchor].source
    # One model at a time is in memory.
    if is_plain(model):
        translator = plain_translator(model, team, [], new or [Direction("en", "en")])
    else:
        translator = load_translator([model], team, locations)
    directions = _old_directions(translator.coupling, list(texts), new)
    before = _outputs(translator, directions, texts)
    del translator
    translator = load_translator([str(run.path)], team, locations)
    directions = [one for one in directions if translator.coupling.status(one) != "unavailable"]
    after = _outputs(translator, directions, texts)

    rows = [(str(one), len(after[one]), sum(map(str.__eq__, before[one], after[one]))) for one in directions]
    if rows:
        title = f"Old directions, translated greedily by {model} and by this run"
        show_table(title, ["direction", "sentences", "identical"], rows, results=True)
    if run.spec().models[anchor].train != "none":
        _result("The model was fine-tuned, so its old directions have changed.")
    elif all(count == same for _, count, same in rows):
        pinned = (
            f", and the run refers to {source.name} by its hash, {(source.hash or '')[:12]}" if source else ""
        )
        _result(f"The old directions are unchanged: all that they use was frozen{pinned}.")
    else:
        _result(f"Some outputs differ, though all that they use was frozen. Has {model} changed since?")


def _old_directions(
    coupling: Coupling, languages: Sequence[str], new: Sequence[Direction]
) -> list[Direction]:
    """A few that the model served before, from languages that there is text in."""
    written = [code for speller in coupling.spellers.values() for code in speller.signals.writes]
    targets = dict.fromkeys([*languages, "en", "de", "fr", *written])
    candidates = (Direction(source, target) for target in targets for source in languages if source != target)
    served = (one for one in candidates if one not in new and coupling.status(one) != "unavailable")
    return list(islice(served, _DIRECTIONS))


def _outputs(
    translator: Translator, directions: Sequence[Direction], texts: Mapping[str, list[str]]
) -> dict[Direction, list[str]]:
    return {
        one: translator.run(texts[one.source], translator.framing(one), Decoding(beams=1), Remarks())
        for one in directions
    }


def _result(text: str) -> None:
    console(results=True).print(printable(text), soft_wrap=True)
