"""The new directions' scores, and what became of the old ones."""

import gc
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from couple.adding.holdout import scored
from couple.adding.options import AddedLanguage, Addition
from couple.adding.previous import Previous, trained_parts
from couple.adding.reader import scored_directions
from couple.console import console, printable, show_table
from couple.devices.allocator import return_freed_memory
from couple.distributed.group import ProcessGroup
from couple.evaluation.evaluate import EvaluateOptions, evaluate
from couple.evaluation.tables import show_evaluation
from couple.models.routing import Router
from couple.prepare.corpora import read_corpora
from couple.pretrained.source import Source
from couple.pretrained.weights import folder_of
from couple.runs.artifact import Artifact
from couple.runs.inputs import is_round
from couple.runs.run import Run
from couple.spec.schema import RunModel
from couple.translate.loading import open_translator
from couple.translate.translator import Decoding, Remarks, Request, Translator
from langbins.directions import Direction
from langbins.languages import best_match, english_name
from langbins.store import Store
from langbins.store.cleaning import Cleaning
from langbins.table import Table

_SENTENCES = 16
_DIRECTIONS = 3
# Beam search over a whole validation set would take as long as a short training.
_SCORED_ROWS = 300
# Resampling fewer rows makes any difference look certain.
_ROWS_TO_TELL = 30


def finished_result(addition: Addition, run: Run, store: Store, group: ProcessGroup) -> AddedLanguage:
    spec = run.spec()
    data, trained = spec.data, Artifact.named(run.path, addition.model.locations).with_own_locations()
    tables = [entry.table for entry in read_corpora(data.valid, store, Cleaning())]
    new = scored(tables, [pattern for corpus in data.train for pattern in corpus.directions or []])
    new, route = scored_directions(addition, spec, tables) if addition.reader else (new, None)
    before, previous = None, None if addition.reader else Previous.of(addition.model, addition.languages)
    improved = [name for name in previous.manifest.models if trained_parts(spec, name)] if previous else []
    is_unbeaten = False
    if previous and previous.name in improved:
        # The corpora of a run that was written by hand need not name their directions.
        validations = (event for event in run.metrics.read() if event["event"] == "validation")
        new = [Direction(*name.split(":")) for name in next(validations, {"directions": []})["directions"]]
        # After back-translation, the starting weights are those of the round before.
        origin = spec.models[previous.name].from_
        is_unbeaten = trained.folder == run.checkpoint(0) and not (
            isinstance(origin, RunModel) and is_round(origin.run)
        )
        if not is_unbeaten and scored(tables, list(previous.manifest.trained)):
            before = addition.model
    # A test of significance needs every row that it can get.
    rows = None if before else max(spec.training.valid_rows, _SCORED_ROWS)
    if new and spec.training.valid_total and len(new) * _SCORED_ROWS > spec.training.valid_total:
        rows = max(spec.training.valid_total // len(new), _ROWS_TO_TELL)
    options = EvaluateOptions(list(map(str, new)), route=route, against=[before] if before else [], rows=rows)
    _free_models()
    report = evaluate(trained, tables, options, group, store.root) if new else None
    # So few sentences are not worth two more systems in every process.
    alone = ProcessGroup(group.device)
    shared = previous.directions_using(improved) if previous else []
    unscored = [one for one in shared if one not in map(str, new)]
    subject = "The old directions"
    if previous and (
        unscored
        or previous.later
        or any(set(addition.languages).isdisjoint(one.split(":")) for one in shared)
    ):
        subject = f"The directions that do not use {_named(improved)}"
    # A direction that is scored on a reader's route keeps its old route too.
    changed = [] if route else new
    old, verdict = group.on_first(
        lambda: _compare_old(addition.model, trained, tables, changed, alone, subject)
    )
    if route:
        verdict += f" The scores are those of the route {route}."
    if addition.reader and not changed:
        verdict += f" No validation row has tested {addition.named}: score it with `couple evaluate`."
    if is_unbeaten:
        verdict = f"Nothing beat the starting weights, which are those of {addition.model.name}. {verdict}"
    elif unscored:
        verdict += (
            f" These use {_named(improved)} too, and may have changed: {', '.join(unscored)}. "
            "They have no validation rows, so score them with `couple evaluate --against`."
        )
    if len(addition.languages) > 1:
        verdict = f"{_gained(addition.languages, trained)} {verdict}"
    return AddedLanguage(run.path, True, report, old, verdict, bool(improved))


def _gained(languages: Sequence[str], trained: Artifact) -> str:
    """Says which of these languages the run reads and writes."""
    manifest = trained.manifest()
    controls = [manifest.learned(name) for name in manifest.models]
    by_verbs: dict[str, list[str]] = {}
    for code in languages:
        verbs = (
            verb
            for verb in ("reads", "writes")
            if any(best_match(code, getattr(each, verb)) for each in controls)
        )
        by_verbs.setdefault(" and ".join(verbs), []).append(f"{english_name(code)} ({code})")
    return " ".join(f"The run {verbs} {', '.join(names)}." for verbs, names in by_verbs.items() if verbs)


def _named(models: Sequence[str]) -> str:
    return " or ".join(f'"{name}"' for name in models)


def show_result(result: AddedLanguage, model: str) -> None:
    """Prints it on standard output."""
    if result.evaluation:
        which = "improved" if result.improves else "new"
        _result(f"\nThe {which} directions, on the validation rows that also chose the checkpoint:")
        show_evaluation(result.evaluation)
        for direction, scores in result.evaluation["directions"].items():
            if "against" in scores:
                _result(f"{direction}: {_change(scores['against'], scores['chrf++'], scores['rows'])}")
    if rows := [(name, *counts.values()) for name, counts in result.old_directions.items()]:
        title = f"Old directions, translated greedily by {model} and by this run"
        show_table(title, ["direction", "sentences", "identical"], rows, results=True)
    _result(result.verdict)


def _change(before: Mapping[str, Any], after: float, rows: int) -> str:
    gain, p = after - before["chrf++"], before["p_values"]["chrf++"]
    verdict = "significantly better" if gain > 0 else "significantly worse"
    if p >= 0.05 or not gain:
        verdict = "no significant difference"
    elif rows < _ROWS_TO_TELL:
        verdict = "too few rows to tell"
    return f"chrF++ {before['chrf++']:.1f} before and {after:.1f} after: {verdict} (p = {p:.3f})."


def _free_models() -> None:
    """Modules refer to themselves, so a dropped model keeps its memory until the collector runs."""
    gc.collect()
    return_freed_memory()


def _compare_old(
    base: Artifact,
    trained: Artifact,
    tables: Sequence[Table],
    new: Sequence[Direction],
    group: ProcessGroup,
    subject: str,
) -> tuple[dict[str, dict[str, int]], str]:
    """Translates with the model as it was and with the run, and says whether `subject` stayed the same."""
    spec = trained.required_run().spec()
    anchor, *others = spec.models
    source = trained.manifest().models[anchor].source
    improved = [name for name in others if trained_parts(spec, name)]
    texts = _sentences(tables, spec.data.clean.max_characters)
    original = base.with_own_locations()
    if base.kind == "model":
        settings = spec.models[anchor]
        # After back-translation, a fine-tuned anchor comes from a round.
        named = (
            Source(name=settings.from_, revision=settings.revision)
            if isinstance(settings.from_, str)
            else source
        )
        assert named is not None
        original = Artifact(str(folder_of(named)), "model")
    _free_models()
    translator = open_translator([original], group, [], new or [Direction("en", "en")])
    directions = _old_directions(translator.router, list(texts), new, improved)
    if borrowed := bool(texts and not directions):
        # The model reads none of the data's languages. Whether it changed shows on any text.
        read = [
            code for tokenizer in translator.router.tokenizers.values() for code in tokenizer.control.reads
        ]
        texts = dict.fromkeys(read, next(iter(texts.values())))
        directions = _old_directions(translator.router, read, new, improved)
    before = _outputs(translator, directions, texts)
    del translator
    _free_models()
    translator = open_translator([trained], group)
    directions = [one for one in directions if translator.router.status(one) != "unavailable"]
    after = _outputs(translator, directions, texts)

    counts = {
        str(one): {"sentences": len(after[one]), "identical": sum(map(str.__eq__, before[one], after[one]))}
        for one in directions
    }
    if any(parts != "none" for parts in spec.trains(anchor)):
        return counts, "The model was fine-tuned, so its old directions have changed."
    if any(before[one] != after[one] for one in directions):
        return (
            counts,
            f"Some outputs differ, though all that they use was frozen. Has {base.name} changed since?",
        )
    frozen = "All that they use was frozen" + (
        f", and the run refers to {source.name} by its hash, {(source.hash or '')[:12]}." if source else "."
    )
    if not counts:
        return counts, f"{subject} were not compared, since no validation text suits one. {frozen}"
    total = sum(count["sentences"] for count in counts.values())
    fed = " (of validation text in another language)" * borrowed
    return counts, (
        f"{subject} are unchanged: {total} of {total} greedy translations{fed} "
        f"equal the model's own. {frozen}"
    )


def _sentences(tables: Sequence[Table], max_characters: int | None) -> dict[str, list[str]]:
    """The first few sentences of each language that has any."""
    texts: dict[str, list[str]] = {}
    for table in tables:
        for code, column in table.columns.items():
            known = texts.setdefault(code, [])
            usable = (text for text in column if text and len(text) <= (max_characters or len(text)))
            known += islice(usable, _SENTENCES - len(known))
    return {code: known for code, known in texts.items() if known}


def _old_directions(
    router: Router, languages: Sequence[str], new: Sequence[Direction], improved: Collection[str]
) -> list[Direction]:
    """A few directions that the model served, from these languages and without its `improved` models."""
    own, *added = (tokenizer.control.writes for tokenizer in router.tokenizers.values())
    targets = dict.fromkeys([*chain(*added), *languages, "en", "de", "fr", *own])
    candidates = (
        Direction(source, target)
        for target in targets
        for source in languages
        if not best_match(source, [target])
    )
    served = (one for one in candidates if one not in new and router.status(one) != "unavailable")
    kept = (one for one in served if set(router.available_route(one)).isdisjoint(improved))
    return list(islice(kept, _DIRECTIONS))


def _outputs(
    translator: Translator, directions: Sequence[Direction], texts: Mapping[str, list[str]]
) -> dict[Direction, list[str]]:
    router = translator.router
    requests = [
        Request(texts[one.source], router.framing(one, router.available_route(one)), Remarks())
        for one in directions
    ]
    return dict(
        zip(directions, translator.run_together(requests, Decoding(beams=1, mend=False)), strict=True)
    )


def _result(text: str) -> None:
    console(results=True).print(printable(text), soft_wrap=True)
