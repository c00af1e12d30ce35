"""Finds what a spec gives that has no effect: corpora, directions, models, varieties and settings."""

from collections.abc import Iterator

from couple.prepare.corpora import Entry
from couple.prepare.prepared import Prepared
from couple.spec.values import Section
from langbins.directions import directions_in, matches


def idle_warnings(prepared: Prepared) -> list[str]:
    finders = (_corpora, _patterns, _varieties, _models, _sampling, _validation)
    return list(dict.fromkeys(message for find in finders for message in find(prepared)))


def unused_languages(prepared: Prepared, entry: Entry) -> list[str]:
    """The languages of a training corpus that are in no bin."""
    used = {
        language
        for bin_ in prepared.bins
        if any(part.table is entry.table for part in bin_.slices)
        for language in bin_.direction
    }
    return [language for language in entry.table.columns if language not in used]


def _corpora(prepared: Prepared) -> Iterator[str]:
    for entry in prepared.train:
        table, unused = entry.table, unused_languages(prepared, entry)
        if len(unused) < len(table.columns):
            if made := [code for code in unused if table.columns[code].machine_made]:
                yield f'{table.name}: no trained direction uses the {made[0]} that "translate" made.'
        elif not len(table):
            yield f"{table.name} holds no rows."
        elif len(unused) == 1:
            yield (
                f'{table.name} is not used: it holds only {unused[0]}. Give it "directions": '
                f'["{unused[0]}:{unused[0]}"] for denoising, or "translate" for back-translation.'
            )
        else:
            yield f"{table.name} is not used: none of its rows is left in a trained direction."
    validated = {references.direction for references in prepared.validation}
    for entry in prepared.valid:
        if validated.isdisjoint(directions_in(entry.table)):
            yield f"{entry.table.name} is not used: it holds no direction to validate."


def _patterns(prepared: Prepared) -> Iterator[str]:
    """One without a `*` that trains nothing is an error."""
    spec = prepared.spec
    lists = [spec.data.directions, *(corpus.directions for corpus in spec.data.train)]
    lists += [stage.directions for stage in spec.stages()]
    for pattern in (pattern for patterns in lists for pattern in patterns or [] if pattern != "*:*"):
        if not any(matches(pattern, bin_.direction) for bin_ in prepared.bins):
            yield f'No trained direction matches "{pattern}".'


def _varieties(prepared: Prepared) -> Iterator[str]:
    for bin_ in prepared.bins:
        language, model = bin_.direction.target, bin_.route.decoder
        known = prepared.system.router.tokenizers[model].varieties(language)
        named = {name for part in bin_.slices for name in part.table.columns[language].varieties}
        if unknown := sorted(named - known.keys()):
            yield (
                f'"{model}" has no tags for the varieties of {language} ({", ".join(unknown[:8])}), '
                'so they are trained as one. Give it "vocabulary": "extend", or use "derive" or "new".'
            )


def _models(prepared: Prepared) -> Iterator[str]:
    trained = {name.partition(".")[0] for name in prepared.trained}
    routed = {name for bin_ in prepared.bins for name in bin_.route}
    for name, model in prepared.system.models.items():
        own, place = prepared.spec.models[name], f"models.{name}."
        # Fresh bridges count as trained even under "none".
        is_frozen = name not in trained or own.train == "none"
        if is_frozen and name not in routed and _is_shadowed(prepared, name):
            yield (
                f'No direction uses "{name}" unless --route names it, since earlier models serve all its '
                'languages. Restrict their "languages", or leave it out.'
            )
        elif name in trained - routed:
            yield (
                f'"{name}" is on no trained route, so it learns nothing. The first model that has a language '
                'serves it: restrict the "languages" of those before it, or add data.routes.'
            )
        if name not in trained:
            yield from _ignored(own, place, ["lr"], "the model is frozen")
        # A reader's defaults turn every other model's dropout off.
        if name not in trained | routed and own.dropout:
            yield from _ignored(own, place, ["dropout"], "the model is on no trained route")
        if model.config.lora_rank != own.lora_rank:
            yield from _ignored(own, place, ["lora_rank"], "the model gets no new adapters")
        adapted = (bin_.route.decoder for bin_ in prepared.bins if prepared.system.adapts(bin_.route))
        if own.derive and name not in adapted:
            reason = "its body's encoder feeds it in no trained direction"
            yield from _ignored(own.derive, f"{place}derive.", ["adapt_encoder"], reason)
        lists = [parts for parts in prepared.spec.trains(name) if isinstance(parts, list)]
        for part in sorted({part for parts in lists for part in parts} - set(model.parts.values())):
            yield f'"{name}" has no part "{part}" to train.'


def _is_shadowed(prepared: Prepared, name: str) -> bool:
    """True if earlier models read and write all that it does, and it is neither a body nor a teacher."""
    spec, tokenizers = prepared.spec, prepared.system.router.tokenizers
    helpers = {corpus.translate.with_ for corpus in spec.data.train if corpus.translate}
    helpers |= {model.config.body or "" for model in prepared.system.models.values()}
    earlier, own = list(tokenizers.values())[: list(tokenizers).index(name)], tokenizers[name].control
    return (
        name not in helpers
        and all(any(each.reads(code) for each in earlier) for code in own.reads)
        and all(any(each.writes(code) for each in earlier) for code in own.writes)
    )


def _sampling(prepared: Prepared) -> Iterator[str]:
    if all(len(plan.bins) == 1 for plan in prepared.plans):
        yield from _ignored(prepared.spec.training, "training.", ["temperature"], "there is one bin")
    weights = {part.weight for bin_ in prepared.bins for part in bin_.slices}
    if len(weights) == 1 and weights != {1.0}:
        yield '"weight" is ignored, since all corpora that are trained on have the same.'


def _validation(prepared: Prepared) -> Iterator[str]:
    if not prepared.validation:
        keys = ["valid_steps", "valid_rows"]
        yield from _ignored(prepared.spec.training, "training.", keys, "there is nothing to validate")


def _ignored(section: Section, place: str, keys: list[str], reason: str) -> Iterator[str]:
    """A resumed run's spec has every key, so only a value other than the default counts as given."""
    for key in keys:
        if getattr(section, key) != type(section).model_fields[key].default:
            yield f"{place}{key} is ignored, since {reason}."
