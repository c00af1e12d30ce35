"""Turns an addition into a spec, and leaves that and the held-out rows in the run's folder."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from couple.adding.base import Base
from couple.adding.corpus import Reading
from couple.adding.dictionary import is_word_list, with_languages
from couple.adding.holdout import Rows, held_out, scored
from couple.adding.options import Addition, Effort
from couple.adding.previous import Previous
from couple.adding.recipe import Recipe
from couple.adding.rounds import Round, Rounds, has_begun, monolingual_reading, round_folders
from couple.console import quoted, say, warn
from couple.evaluation.scores import require_tokenizer
from couple.prepare.corpora import cleaning_of, read_corpora
from couple.runs import checkpoint
from couple.runs.inputs import INPUTS, write_inputs
from couple.runs.run import Run
from couple.spec.loading import load_spec, with_settings
from couple.spec.schema import Clean, CorpusSpec
from langbins.corpus import Corpus
from langbins.errors import InputError
from langbins.store import Store
from langbins.store.cleaning import Cleaning

_VALID = "valid.jsonl"
# What a resume must repeat, and the runs' specs do not show.
_OPTIONS = "options.json"


def write_spec(addition: Addition, run: Run, store: Store) -> list[Round]:
    """Returns the runs to train. Once one has begun the files stay, since a resume is compared with them."""
    inputs = run.path.absolute() / INPUTS
    begun = any(map(has_begun, [run.path, *round_folders(run)]))
    # A run that began before there was such a file goes on by the rules that it began with.
    is_older = begun and not (inputs / _OPTIONS).exists()
    recipe = _recipe(addition, store, is_older)
    monolingual = [monolingual_reading(corpus, recipe, store) for corpus in addition.monolingual]
    options = {
        "effort": addition.effort,
        "monolingual": [own.key for each in monolingual for own in each.table.columns.values()],
    }
    if begun:
        _require_same(options, inputs / _OPTIONS, run)

    spec, held = recipe.spec(), {}
    data, files = _with_earlier_data(spec["data"], recipe, inputs)
    spec["data"] = data
    if addition.valid:
        given = _given_validation(recipe, _read(addition.valid, addition, recipe.base, store, is_older))
        data["valid"] += [
            entry for entry in given if not any(_same_files(entry, old) for old in data["valid"])
        ]
    elif not data["valid"]:
        draft = spec | {"data": data | {"valid": [{"path": _VALID}]}}
        sets = _held_out(recipe, load_spec(with_settings(draft, addition.settings)).data.clean, is_older)
        names = [_VALID, *(f"valid-{count}.jsonl" for count in range(2, len(sets) + 1))]
        held = {inputs / name: rows for name, rows in zip(names, sets, strict=True)}
        data["valid"] = [_held_out_entry(path, rows) for path, rows in held.items()]
    spec = with_settings(spec, addition.settings)
    load_spec(spec)  # The user's mistakes are named in the spec as the user sees it.
    translated = [] if addition.effort is Effort.quick else monolingual
    rounds = Rounds(recipe, spec, translated, run.path.absolute()).all()
    files["spec.json"] = checkpoint.as_text(load_spec(rounds[-1].spec).as_json(given_only=True))
    # The closing scores need it, and its lack should not show only after hours of training.
    for direction in (*recipe.directions, *recipe.taught):
        require_tokenizer(direction.target)
    _announce(recipe, run, rounds)
    if begun:
        return rounds

    for path, rows in held.items():
        files[path.name] = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    with run.claimed():
        write_inputs(inputs, files | {_OPTIONS: checkpoint.as_text(options)})
    for path, rows in held.items():
        say(f"{len(rows):,} rows are held out for validation, in {path}. Training drops them as overlap.")
    say(f"The spec is {inputs / 'spec.json'}.\n")
    return rounds


def _recipe(addition: Addition, store: Store, is_older: bool) -> Recipe:
    base = Base.of(addition.model, addition.settings)
    previous = None if is_older else Previous.of(addition.model, addition.language)
    recipe = Recipe(addition, base, _read(addition.data, addition, base, store, is_older), previous=previous)
    if not recipe.directions and len(base.models) > 1:
        # The run's models lack a side, so the data gets a model of its own.
        others = (replace(recipe, previous=None, reads_too=reads_too) for reads_too in (False, True))
        recipe = next((each for each in others if each.directions and each.method.freezes), recipe)
    if recipe.improved:
        given = [reading.entry() for reading in recipe.data]
        old = [
            CorpusSpec.model_validate(entry)
            for entry in recipe.improved.data()["train"]
            if not (entry.get("dictionary") or any(_same_files(entry, new) for new in given))
        ]
        recipe = replace(
            recipe, old_sentences=[entry.table for entry in read_corpora(old, store, Cleaning())]
        )
    named = [with_languages(one, addition.language, recipe.sentences, store) for one in addition.dictionaries]
    return replace(recipe, dictionaries=_read(named, addition, base, store, is_older))


def _read(
    corpora: Sequence[Corpus], addition: Addition, base: Base, store: Store, is_older: bool
) -> list[Reading]:
    readings = (Reading.of(corpus, addition.language, base.usual_code, store) for corpus in corpora)
    return [replace(reading, names_unread_files=is_older) for reading in readings]


def _require_same(options: dict[str, Any], path: Path, run: Run) -> None:
    before = checkpoint.read_json(path) if path.exists() else {"effort": Effort.normal, "monolingual": []}
    if before["effort"] != options["effort"]:
        change = f"it began with --effort {before['effort']}"
    elif before["monolingual"] != options["monolingual"]:
        change = f"it began with {'other' if before['monolingual'] else 'no'} --monolingual text"
    else:
        return
    raise InputError(f"{run.path} cannot be resumed, since {change}. Undo the change, or use a new --output.")


def _with_earlier_data(
    data: dict[str, Any], recipe: Recipe, inputs: Path
) -> tuple[dict[str, Any], dict[str, str]]:
    """With an improved run's corpora too, and by name the text of the rows that were held out for it."""
    if not (recipe.improved and recipe.improved.home):
        return data | {"valid": []}, {}
    earlier, copies = recipe.improved.data(), {}
    for entry in earlier["valid"]:
        path = Path(entry.get("path") or "")
        if path.match(f"{INPUTS}/valid*.jsonl"):
            copies[path.name], entry["path"] = path.read_text(encoding="utf-8"), str(inputs / path.name)
    # A file that has grown is given again. Its teaching, if it had any, is still wanted.
    old = [
        entry
        for entry in earlier["train"]
        if not any(
            _same_files(entry, new) and entry.get("translate") == new.get("translate")
            for new in data["train"]
        )
    ]
    return earlier | {"train": [*old, *data["train"]]}, copies


def _same_files(one: dict[str, Any], other: dict[str, Any]) -> bool:
    first, second = (
        {os.path.realpath(path) for path in [entry.get("path"), *entry.get("files", {}).values()] if path}
        for entry in (one, other)
    )
    return first == second


def _given_validation(recipe: Recipe, readings: Sequence[Reading]) -> list[dict[str, Any]]:
    tables = [reading.table for reading in readings]
    trained = [str(direction) for direction in (*recipe.directions, *recipe.taught)]
    if not scored(tables, trained):
        held = "; ".join(f"{table.name} holds {', '.join(table.columns) or 'no text'}" for table in tables)
        raise InputError(
            f"--valid has no pairs in {', '.join(trained)}: {held}. Give both sides, or leave --valid out."
        )
    return [reading.entry() for reading in readings]


def _held_out(recipe: Recipe, clean: Clean, is_older: bool) -> list[Rows]:
    if not clean.overlap:
        raise InputError(
            "Held-out rows are kept out of training by data.clean.overlap. Keep it, or give --valid."
        )
    if not recipe.directions:
        raise InputError(f"The data has no {recipe.taught[0]} pairs to validate on. Give some as --valid.")
    tables = [reading.table for reading in recipe.data]
    word_lists = [
        table for table in tables if not is_older and len(table.columns) > 1 and is_word_list(table)
    ]
    for table in word_lists:
        say(
            f"{table.name} is a word list, so it is validated on only if there are no sentences in its "
            "languages. Give it as --dictionary, and it keeps every entry too."
        )
    return held_out(tables, recipe.directions, cleaning_of(clean), word_lists)


def _held_out_entry(path: Path, rows: Rows) -> dict[str, Any]:
    """The languages are named, since a key such as "id" could also be the rows' names."""
    languages = dict.fromkeys(key for row in rows for key in row if not key.endswith("-dia"))
    return {"path": str(path), "languages": list(languages)}


def _announce(recipe: Recipe, run: Run, rounds: Sequence[Round]) -> None:
    addition, base = recipe.addition, recipe.base
    directions = ", ".join(map(str, [*recipe.directions, *recipe.taught]))
    if improved := recipe.improved:
        say(f'Improving "{addition.language}" of {addition.model.name}: "{improved.name}" trains on.')
        if improved.home:
            say(f"It keeps the training data and the validation rows of {improved.home.path}.")
        else:
            warn("The run that trained it is not at hand, so only the data that is given here is used.")
    else:
        say(f'Adding "{addition.language}" to {addition.model.name} by the method {recipe.method}.')
    say(f"It trains {directions}.")
    for number, each in enumerate(rounds if len(rounds) > 1 else [], 1):
        say(f"  round {number}: {each.purpose}")
    if addition.monolingual and addition.effort is Effort.quick:
        warn("--effort quick does not back-translate, so --monolingual is not used.")
    if recipe.dictionary_weight < 1:
        say(f"Dictionaries get the weight {recipe.dictionary_weight}, so as not to drown the sentences.")
    for direction, obstacle in recipe.obstacles.items():
        if obstacle:
            say(f"It cannot train {direction}: {obstacle}")
    for language in recipe.addable_next:
        say(
            f"To translate into {language} too, afterwards run "
            f"`couple add-language {quoted(run.path)} --language {language}` "
            "with the same --data and a new --output."
        )
    if None in (base.reads, base.writes) and base.couples:
        warn(f"{addition.model.name} does not name its languages, so it is taken to have those of the data.")
    for name in recipe.unused:
        warn(f"{name} is not used, since it holds none of these directions.")
    if addition.like and not recipe.adds_a_tag:
        warn(f"--like has no effect with the method {recipe.method} on this model.")
    if not recipe.method.freezes:
        warn("Fine-tuning changes how the model translates its old languages.")
