"""The audit of a spec's data: what `check` shows, and what `train` warns of."""

import json
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Literal

from couple.audit import characters
from couple.audit.findings import Audit, CorpusFacts, DirectionFacts, DropFacts, Sample
from couple.audit.overview import bin_facts, model_facts
from couple.audit.unused import idle_warnings, unused_languages
from couple.evaluation.scores import require_tokenizer
from couple.prepare.corpora import Entry
from couple.prepare.memory import estimate_memory, memory_warnings
from couple.prepare.prepared import Prepared
from langbins.directions import Direction
from langbins.errors import InputError
from langbins.languages import best_match
from langbins.plan.bins import Bin

# A model with more languages than this is shown with those of the data only.
_FEW_LANGUAGES = 8
_LISTED_DIRECTIONS = 6


def audit_of(prepared: Prepared) -> Audit:
    tables = [entry.table for entry in (*prepared.train, *prepared.valid)]
    drops, directions = list(_drops(prepared)), list(_directions(prepared))
    spellings, strays = characters.spellings(prepared), list(characters.strays(tables))
    losses, refusals = characters.losses(prepared, spellings)
    read = {f"{table.name}: {note.text}": note.is_warning for table in tables for note in table.notes}
    memory = estimate_memory(prepared)
    return Audit(
        models=model_facts(prepared),
        bins=bin_facts(prepared),
        directions=directions,
        corpora=[*_corpora(prepared.train, "train"), *_corpora(prepared.valid, "valid")],
        drops=drops,
        spelling=spellings,
        scripts=strays,
        memory=memory,
        notes=[*(text for text, is_warning in read.items() if not is_warning), *_left_out(prepared)],
        warnings=[
            *(text for text, is_warning in read.items() if is_warning),
            *_drop_warnings(drops),
            *characters.script_warnings(strays),
            *losses,
            *idle_warnings(prepared),
            *_region_warnings(prepared),
            *_zero_shot_warnings(prepared, directions),
            *_scoring_warnings(prepared),
            *memory_warnings(prepared, memory),
        ],
        refusals=refusals,
    )


def _corpora(entries: Sequence[Entry], use: Literal["train", "valid"]) -> Iterator[CorpusFacts]:
    for table in (entry.table for entry in entries):
        yield CorpusFacts(
            name=table.name,
            use=use,
            languages=list(table.columns),
            machine_made=[language for language, column in table.columns.items() if column.machine_made],
            rows=len(table),
            normalised=table.normalised,
        )


def _drops(prepared: Prepared) -> Iterator[DropFacts]:
    for drop in [*prepared.drops, *prepared.validation_drops()]:
        yield DropFacts(
            corpus=drop.corpus,
            direction=drop.direction,
            reason=drop.reason,
            rows=drop.count,
            examples=[Sample(corpus=drop.corpus, line=line, text=text) for line, text in drop.examples],
        )


def _drop_warnings(drops: Sequence[DropFacts]) -> Iterator[str]:
    """One line for a corpus and reason, however many directions it has."""
    groups: dict[tuple[str, str], list[DropFacts]] = {}
    for drop in drops:
        groups.setdefault((drop.corpus, drop.reason), []).append(drop)
    for (corpus, reason), group in groups.items():
        rows, directions = sum(drop.rows for drop in group), {drop.direction for drop in group}
        where = f" of {group[0].direction}" if group[0].direction else ""
        where = f" over {len(directions)} directions" if len(directions) > 1 else where
        first = min(drop.examples[0].line for drop in group)
        yield f"{corpus}: dropped {rows:,} row{'s' * (rows > 1)}{where}: {reason} (first on line {first})."


def _directions(prepared: Prepared) -> Iterator[DirectionFacts]:
    """The trained ones first."""
    router, absent = prepared.outcome, _absent(prepared)
    valid_rows = {references.direction: len(references.sources) for references in prepared.validation}
    pairs = [
        Direction(source, target)
        for source, target in permutations(_languages(prepared), 2)
        if not best_match(source, [target])
    ]
    by_direction: dict[Direction, list[Bin]] = {}
    for bin_ in prepared.bins:
        by_direction.setdefault(bin_.direction, []).append(bin_)
    for direction in dict.fromkeys([*by_direction, *pairs, *prepared.skipped]):
        bins = by_direction.get(direction, [])
        try:
            route = prepared.validated_route(direction)
            reason = router.obstacle(direction, route) or prepared.skipped.get(direction)
        except InputError as error:
            route, reason = None, str(error)
        yield DirectionFacts(
            direction=str(direction),
            status=router.status(direction, route if bins else None),
            route=str(route) if route else None,
            rows=sum(map(len, bins)),
            tokens=sum(bin_.tokens for bin_ in bins),
            valid_rows=valid_rows.get(direction, 0),
            reason=_reason(direction, absent) or reason,
        )


def _languages(prepared: Prepared) -> list[str]:
    found = list(dict.fromkeys(code for entry in prepared.train for code in entry.table.columns))
    for model in prepared.system.models.values():
        own = model.config.control.languages
        if len(own) <= _FEW_LANGUAGES:
            served = {best_match(code, own) for code in found}
            found += [code for code in own if code not in served]
    return found


def _absent(prepared: Prepared) -> list[str]:
    """The training data's languages that no model reads or writes."""
    tokenizers = prepared.outcome.tokenizers.values()
    return [
        code
        for code in dict.fromkeys(code for entry in prepared.train for code in entry.table.columns)
        if not any(tokenizer.reads(code) or tokenizer.writes(code) for tokenizer in tokenizers)
    ]


def _reason(direction: Direction, absent: Sequence[str]) -> str | None:
    """The absent languages share one, or a multi-way corpus would fill the screen with theirs."""
    if set(direction).isdisjoint(absent):
        return None
    return f'No model has {", ".join(absent)}. To train one, list it under a model\'s "languages".'


def _left_out(prepared: Prepared) -> Iterator[str]:
    """What the spec itself leaves out, perhaps on purpose."""
    by_reason: dict[str, list[str]] = {}
    absent = _absent(prepared)
    for direction, reason in prepared.skipped.items():
        by_reason.setdefault(_reason(direction, absent) or reason, []).append(str(direction))
    for reason, directions in by_reason.items():
        yield f"Not trained: {_listed(directions)}. {reason}"
    for entry in prepared.train:
        # A pivot has done its work once it is translated.
        unused = [] if entry.spec.translate else unused_languages(prepared, entry)
        # A spec may read one corpus twice, for other directions.
        for other in (each for each in prepared.train if each.table.key == entry.table.key):
            unused = [code for code in unused if code in unused_languages(prepared, other)]
        if 0 < len(unused) < len(entry.table.columns):
            yield f"{entry.table.name}: no trained direction uses its {', '.join(unused)}."
    most = prepared.spec.training.valid_rows
    capped = [str(each.direction) for each in prepared.validation if len(each.sources) == most]
    if capped and sum(len(entry.table) for entry in prepared.valid) > most:
        yield f"Validation takes the first {most:,} rows of {_listed(capped)} (training.valid_rows)."
    total, count = prepared.spec.training.valid_total, len(prepared.validation)
    if total and total < count * min(most, sum(len(entry.table) for entry in prepared.valid)):
        share = max(total // count, 1)
        yield f"Validation takes {share:,} rows of each of {count:,} directions (training.valid_total)."


def _region_warnings(prepared: Prepared) -> Iterator[str]:
    """A translation memory's `en-US` beside a table's `en` is usually one language, but not always."""
    for name, model in prepared.system.models.items():
        given, own = prepared.spec.models[name], list(model.config.control.writes)
        if model.config.has_own_vocabulary and not (given.languages or given.writes):
            plain = [code for code in own if "-" not in code]
            if regional := [code for code in own if code not in plain and best_match(code, plain)]:
                apart = ", ".join(f"{code} from {best_match(code, plain)}" for code in regional)
                merged = json.dumps([code for code in own if code not in regional])
                yield (
                    f'"{name}" keeps apart {apart}, so each learns from its own rows only. '
                    f'To train them as one, give it "languages": {merged}.'
                )


def _zero_shot_warnings(prepared: Prepared, directions: Sequence[DirectionFacts]) -> Iterator[str]:
    router = prepared.outcome
    untrained = [each.direction for each in directions if each.status == "zero-shot"]
    if untrained and not router.anchor_is_tied():
        yield (
            f"Expect nonsense from {_listed(untrained)}: nothing ties the anchor's encoder to its decoder. "
            f'Train the route {router.anchor}:{router.anchor} too; denoising, as in "en:en", will do.'
        )


def _scoring_warnings(prepared: Prepared) -> Iterator[str]:
    """Validation needs only chrF++, so the lack would otherwise show after training."""
    for language in dict.fromkeys(bin_.direction.target for bin_ in prepared.bins):
        try:
            require_tokenizer(language)
        except InputError as error:
            yield str(error)


def _listed(directions: Sequence[str]) -> str:
    rest = len(directions) - _LISTED_DIRECTIONS
    return ", ".join(directions[:_LISTED_DIRECTIONS]) + (f" and {rest} more" if rest > 0 else "")
