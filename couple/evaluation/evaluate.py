"""Scores a run on test sets, direction by direction, beside the baselines that give a score its meaning."""

import gc
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from couple.console import say, warn
from couple.distributed.group import ProcessGroup
from couple.evaluation import scores
from couple.evaluation.cache import CachedTranslator, Legs, TranslationCache, Translations
from couple.evaluation.figures import Case, all_signatures, figures, language_samples
from couple.evaluation.recorded import EVALUATIONS, SCORES, Recorded
from couple.evaluation.references import References
from couple.runs.artifact import Artifact
from couple.translate.loading import open_translator
from couple.translate.translator import Decoding
from langbins.directions import Direction, directions_in, matches
from langbins.errors import InputError
from langbins.languages import best_match
from langbins.table import Table, digest

# What `--json` prints.
Report = dict[str, Any]


@dataclass(frozen=True)
class EvaluateOptions:
    """The options of `couple evaluate`. Languages are canonical."""

    directions: Sequence[str] = ("*:*",)
    decoding: Decoding = field(default_factory=Decoding)
    route: str | None = None
    against: Sequence[Artifact] = ()
    pivot: str | None = None
    # How many rows of each direction are scored, from the first on. None is all.
    rows: int | None = None
    # The column that the tables' `groups` come from.
    by: str | None = None


def evaluate(
    artifact: Artifact, tables: Sequence[Table], options: EvaluateOptions, group: ProcessGroup, store: Path
) -> Report:
    """Translates and scores the test sets. Every process of the group must call this."""
    sets = _test_sets(tables, options.directions, options.rows)
    for model in artifact.locations:
        if not any(one.refers_to(model) for one in (artifact, *options.against)):
            raise InputError(
                f'--model: {artifact.name} refers to no pretrained model "{model}". Check the name.'
            )
    # An export or a model's folder is shipped as it is, so their translations go to the token store.
    cache = TranslationCache((artifact.run.path if artifact.run else store) / EVALUATIONS)

    def load(one: Artifact, named: list[Direction]) -> CachedTranslator:
        weights = Artifact.named(one.place, one.locations).with_own_locations()
        translator = open_translator([weights], group, named, [*sets, *_legs(list(sets), options.pivot)])
        return CachedTranslator(one.name, one.weights_key, translator, options.decoding, cache, group)

    named = [direction for direction in sets if _is_named(direction, options.directions)]
    own = load(artifact, named)
    routes = _routes(own, list(sets), named, options.route)
    served = [sets[direction] for direction in routes]
    # Every route of the run is settled before the first line is decoded.
    legs = {leg: own.legs(leg, direct=True)[leg] for leg in dict.fromkeys(_legs(list(routes), options.pivot))}
    if options.pivot and not legs:
        warn(f"--pivot has no effect, since every direction begins or ends in {options.pivot}.")
    others = {}
    for other in options.against:
        others[other.name] = _translate_served(load(other, list(routes)), served)
        # Modules refer to themselves, so without this all the other runs would be in memory at once.
        gc.collect()
    cases = [_case(one, routes[one.direction], own, others, options.pivot, legs) for one in served]
    samples = language_samples(tables)
    results = group.map(lambda case: figures(case, samples), cases)
    if group.is_first and artifact.run:
        for case, result in zip(cases, results, strict=True):
            _record(case.references, result, own, _corpus(tables, case.references.direction), artifact.folder)
    directions = {str(direction): result for direction, result in zip(routes, results, strict=True)}
    first = next(iter(others), None)
    for result in results:
        if first in result.get("others", {}):
            result["against"] = result["others"][first]
    asked = {"against": first, "pivot": options.pivot, "by": options.by}
    return {
        "run": artifact.place,
        "beams": options.decoding.beams,
        **{key: value for key, value in asked.items() if value},
        "directions": directions,
        "signatures": all_signatures(directions),
    }


def _test_sets(
    tables: Sequence[Table], patterns: Sequence[str], rows: int | None
) -> dict[Direction, References]:
    for table in tables:
        for note in table.notes:
            (warn if note.is_warning else say)(f"{table.name}: {note.text}")
        for drop in table.skipped:
            warn(f"{table.name}: not scored: {drop.reason} ({drop.count:,}).")
    held = dict.fromkeys(direction for table in tables for direction in directions_in(table))
    wanted = (one for one in held if any(matches(pattern, one) for pattern in patterns))
    sets = {
        one: references for one in wanted if (references := References.of(tables, one, most=rows)).sources
    }
    for pattern in patterns:
        if not any(matches(pattern, direction) for direction in sets):
            found = "; ".join(
                f"{table.name} holds {', '.join(table.columns) or 'no text'}" for table in tables
            )
            raise InputError(
                f"There is nothing to score{'' if pattern == '*:*' else f' for {pattern}'}: {found}. "
                "Give sources with their references, such as test.en test.de."
            )
    return sets


def _is_named(direction: Direction, patterns: Sequence[str]) -> bool:
    return any("*" not in pattern and matches(pattern, direction) for pattern in patterns)


def _routes(
    own: CachedTranslator, directions: list[Direction], named: list[Direction], wanted: str | None
) -> dict[Direction, Legs]:
    """Picks each direction's legs. An unserved one is an error if it was named, else a warning."""
    if wanted:
        own.translator.router.parse_route(wanted)
    served = [one for one in directions if one in named or own.translator.planner.serves(one, wanted)]
    # Where none is served, the first one's error says why.
    routes = {direction: own.legs(direction, wanted) for direction in served or directions}
    if left := [str(direction) for direction in directions if direction not in routes]:
        shown = ", ".join(left[:12]) + (f" and {len(left) - 12} more" if len(left) > 12 else "")
        warn(f"{own.name} cannot translate {shown}: not scored. To see why, name one in --directions.")
    for direction in routes:
        scores.require_tokenizer(direction.target)
    return routes


def _legs(directions: list[Direction], pivot: str | None) -> list[Direction]:
    """Returns the two passes of each direction that neither begins nor ends in the pivot."""
    return [
        leg
        for source, target in directions
        if pivot and not any(best_match(side, [pivot]) for side in (source, target))
        for leg in (Direction(source, pivot), Direction(pivot, target))
    ]


def _translate_served(other: CachedTranslator, sets: list[References]) -> dict[Direction, Translations]:
    routes = _routes(other, [one.direction for one in sets], [], None)
    return {one.direction: other.along(one, routes[one.direction]) for one in sets if one.direction in routes}


def _case(
    references: References,
    own_legs: Legs,
    own: CachedTranslator,
    others: Mapping[str, Mapping[Direction, Translations]],
    pivot: str | None,
    legs: Legs,
) -> Case:
    direction = references.direction
    for drop in references.drops:
        rows = "rows that lack one side" if drop.reason == "empty side" else f"rows of {drop.reason}"
        warn(
            f"{direction}: {rows} are not scored ({drop.count:,}). "
            f"The first is {drop.corpus}, line {drop.examples[0][0]}."
        )
    outputs, twice = own.along(references, own_legs), None
    if passes := _legs([direction], pivot):
        twice = own.along(references, {leg: legs[leg] for leg in passes})
    theirs = {name: found[direction] for name, found in others.items() if direction in found}
    (first, route), *onward = own_legs.items()
    status = f"via {first.target}" if onward else own.translator.router.status(direction, route)
    return Case(references, " then ".join(map(str, own_legs.values())), status, outputs, theirs, twice)


def _corpus(tables: Sequence[Table], direction: Direction) -> str:
    return ", ".join(table.name for table in tables if set(direction) <= table.columns.keys())


def _record(
    references: References, result: dict[str, Any], own: CachedTranslator, corpus: str, saved: Path
) -> None:
    """Saves the scores in a file of their own for these weights, so each checkpoint keeps its record."""
    recorded = Recorded(
        **result,
        chrf=result["chrf++"],
        copy_chrf=result["copy_baseline"]["chrf++"],
        corpus=corpus,
        direction=str(references.direction),
        beams=own.decoding.beams,
        checkpoint=saved.absolute().name,
        weights=own.weights,
    )
    key = digest(own.weights, recorded.route, recorded.beams, references.sources, references.targets)
    own.cache.write(
        f"{'-'.join(references.direction)}.{key[:16]}{SCORES}", recorded.model_dump_json(indent=1)
    )
