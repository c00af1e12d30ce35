"""Turns an addition into the specs of its rounds, and stores those and the held-out rows in the run."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from couple.adding.announcement import announce
from couple.adding.base import Base
from couple.adding.corpus import Reading, same_files
from couple.adding.dictionary import with_languages
from couple.adding.holdout import Rows, corrected, held_out, scored
from couple.adding.mending import with_mends
from couple.adding.options import Addition, Effort
from couple.adding.previous import Previous
from couple.adding.reader import ReaderRecipe
from couple.adding.recipe import Recipe
from couple.adding.resume import as_begun, resumed_rounds, stored_files
from couple.adding.rounds import Round, Rounds, has_begun, monolingual_reading
from couple.audit.word_lists import is_word_list
from couple.console import say
from couple.evaluation.scores import require_tokenizer
from couple.prepare.corpora import cleaning_of, read_corpora
from couple.runs import migrations
from couple.runs.inputs import INPUTS, LAST_SPEC, VALID, round_folders, write_inputs
from couple.runs.run import Run
from couple.spec import defaults
from couple.spec.loading import load_spec
from couple.spec.schema import Clean, CorpusSpec, Data, Spec
from langbins.corpus import Corpus
from langbins.directions import Direction, matches
from langbins.errors import InputError
from langbins.store import Store
from langbins.store.cleaning import Cleaning

_MENDS = "mends.jsonl"


@dataclass(frozen=True)
class _Plan:
    """What an addition decides before it trains."""

    recipe: Recipe
    rounds: list[Round]
    # By file name: the rows that are held out, now and by the runs that it improves.
    held: dict[str, Rows]
    copies: dict[str, Rows]
    # The text of the file of mends, if any row needs one.
    mends: str


def write_spec(addition: Addition, run: Run, store: Store) -> list[Round]:
    """Returns the runs to train. Once one has begun, they are read back, and nothing is written."""
    inputs, base = run.path.absolute() / INPUTS, Base.of(addition.model, addition.settings)
    if any(map(has_begun, [run.path, *round_folders(run.path)])):
        addition = as_begun(addition, run)
        return resumed_rounds(
            addition,
            base,
            run,
            store,
            lambda: _plan(addition, base, inputs, store, migrations.ADDING_1, mending=False).rounds,
        )
    plan = _plan(addition, base, inputs, store, defaults.ADDING)
    # The closing scores need it, and its lack should not show only after hours of training.
    for direction in (*plan.recipe.directions, *plan.recipe.taught):
        require_tokenizer(direction.target)
    if isinstance(plan.recipe, ReaderRecipe):
        plan.recipe.announce()
    else:
        announce(plan.recipe, run, plan.rounds)
    files = stored_files(addition, base, plan.rounds, store) | ({_MENDS: plan.mends} if plan.mends else {})
    corrections = [each.table for each in plan.recipe.data if each.corpus in addition.corrections]
    for name, rows in (plan.copies | plan.held).items():
        files[name] = "".join(
            json.dumps(row, ensure_ascii=False) + "\n" for row in corrected(rows, corrections)
        )
    with run.claimed():
        write_inputs(inputs, files)
    for name, rows in plan.held.items():
        say(f"{len(rows):,} rows are held out for validation, in {inputs / name}, and not trained on.")
    say(f"The spec is {inputs / LAST_SPEC}.\n")
    return plan.rounds


def _plan(
    addition: Addition,
    base: Base,
    inputs: Path,
    store: Store,
    usual: defaults.AddingDefaults,
    mending: bool = True,
) -> _Plan:
    valid = _read(addition.valid, addition, base, store)
    recipe, earlier = _recipe(addition, base, valid, store)
    monolingual = [
        monolingual_reading(each, addition.languages, base, store) for each in addition.monolingual
    ]
    spec = recipe.spec()
    data, copies = _with_earlier_data(spec.data, earlier, inputs) if earlier else (spec.data, {})
    held: dict[str, Rows] = {}

    def as_set(*corpora: CorpusSpec) -> Spec:
        """The spec with these validation corpora too, the mends, and the user's settings."""
        whole = spec.with_values(data=data.with_values(valid=[*data.valid, *corpora]))
        own = [f"data.clean.mends={json.dumps(str(inputs / _MENDS))}"] if mending else []
        return load_spec(whole.as_json(given_only=True), [*own, *addition.settings])

    # An improved run's data is judged anew, together with what it gains.
    if data.clean.mends:
        data = data.with_values(clean=data.clean.with_values(mends=None))
    recipe, mends = with_mends(
        recipe, as_set(CorpusSpec(path=VALID)).data.clean.mends, inputs / _MENDS, store
    )
    mending = bool(mends)
    added = [
        one for one in _given_validation(recipe, valid) if not any(same_files(one, old) for old in data.valid)
    ]
    # Text that the model translates for a reader has no references to validate on.
    if not (valid or data.valid) and (recipe.directions or not addition.reader):
        sets = _held_out(recipe, as_set(CorpusSpec(path=VALID)).data.clean, store)
        held = {_valid_name(index): rows for index, rows in enumerate(sets)}
        added = [_held_out_entry(inputs / name, rows) for name, rows in held.items()]
    if isinstance(recipe, ReaderRecipe):
        return _Plan(
            recipe, [recipe.round(as_set(*map(recipe.validating, added)), inputs.parent)], held, {}, mends
        )
    translated = [] if addition.effort is Effort.quick else monolingual
    rounds = Rounds(recipe, as_set(*added), translated, inputs.parent, usual).all()
    return _Plan(recipe, rounds, held, copies, mends)


def _recipe(
    addition: Addition, base: Base, valid: Sequence[Reading], store: Store
) -> tuple[Recipe, Data | None]:
    """Returns the recipe and, where it improves a run, the data of that."""
    if addition.reader is not None:
        return ReaderRecipe(addition, base, _read(addition.data, addition, base, store)), None
    previous, earlier = Previous.of(addition.model, addition.languages), None
    recipe = Recipe(addition, base, _read(addition.data, addition, base, store), previous=previous)
    if not recipe.directions and len(base.models) > 1:
        # The run's models lack a side, so the data gets a model of its own.
        others = (replace(recipe, previous=None, reads_too=reads_too) for reads_too in (False, True))
        recipe = next((each for each in others if each.directions and each.method.freezes), recipe)
    if recipe.improved:
        given = [reading.entry() for reading in (*recipe.data, *valid)]
        given += [CorpusSpec(path=str(path)) for corpus in addition.dictionaries for path in corpus.paths]
        earlier = recipe.improved.data(given, store)
        old = [
            corpus
            for corpus in (earlier.train if earlier else [])
            if not (corpus.dictionary or any(same_files(corpus, new) for new in given))
        ]
        # A spec may read one corpus twice.
        tables = {entry.fingerprint: entry.table for entry in read_corpora(old, store, Cleaning())}
        recipe = replace(recipe, old_sentences=list(tables.values()))
    named = [
        with_languages(one, addition.languages, recipe.sentences, store) for one in addition.dictionaries
    ]
    return replace(recipe, dictionaries=_read(named, addition, base, store)), earlier


def _read(corpora: Sequence[Corpus], addition: Addition, base: Base, store: Store) -> list[Reading]:
    return [Reading.of(corpus, addition.languages, base.usual_code, store) for corpus in corpora]


def _with_earlier_data(data: Data, earlier: Data, inputs: Path) -> tuple[Data, dict[str, Rows]]:
    """Adds the corpora of an improved run. Also returns, by file name, the rows that were held out for it."""
    valid: list[CorpusSpec] = []
    copies: dict[str, Rows] = {}
    for corpus in earlier.valid:
        if _is_held_out(corpus):
            lines = Path(corpus.path or "").read_bytes().splitlines()
            copies[name := _valid_name(len(copies))] = list(map(json.loads, lines))
            valid.append(corpus.with_values(path=str(inputs / name)))
        else:
            valid.append(corpus)
    # A file that has grown is given again. Its teaching and its other directions are still wanted.
    old = []
    for corpus in earlier.train:
        again = [new for new in data.train if same_files(corpus, new) and corpus.translate == new.translate]
        covered = [Direction(*one.split(":")) for new in again for one in new.directions or []]
        if not again:
            old.append(corpus)
        elif rest := [
            one for one in corpus.directions or [] if not any(matches(one, each) for each in covered)
        ]:
            old.append(corpus.with_values(directions=rest))
    return earlier.with_values(train=[*old, *data.train], valid=valid), copies


def _valid_name(index: int) -> str:
    return f"valid-{index + 1}.jsonl" if index else VALID


def _given_validation(recipe: Recipe, readings: Sequence[Reading]) -> list[CorpusSpec]:
    tables = [reading.table for reading in readings]
    served = recipe.served if isinstance(recipe, ReaderRecipe) else []
    trained = [str(direction) for direction in dict.fromkeys((*recipe.directions, *recipe.taught, *served))]
    if tables and not scored(tables, trained):
        held = "; ".join(f"{table.name} holds {', '.join(table.columns) or 'no text'}" for table in tables)
        raise InputError(
            f"--valid has no pairs in {', '.join(trained)}: {held}. Give both sides, or leave --valid out."
        )
    return [reading.entry() for reading in readings]


def _held_out(recipe: Recipe, clean: Clean, store: Store) -> list[Rows]:
    if not clean.overlap:
        raise InputError(
            "Held-out rows are kept out of training by data.clean.overlap. Keep it, or give --valid."
        )
    if not recipe.directions:
        raise InputError(f"The data has no {recipe.taught[0]} pairs to validate on. Give some as --valid.")
    tables = [reading.table for reading in recipe.data]
    word_lists = [table for table in tables if len(table.columns) > 1 and is_word_list(table)]
    for table in word_lists:
        say(
            f"{table.name} is a word list, so it is validated on only if there are no sentences in its "
            "languages. Give it as --dictionary, and it keeps every entry too."
        )
    # Of a multi-way corpus, a run that is added to has learned all rows but those that it held out.
    run = recipe.addition.model.run
    earlier = [each for each in run.spec().data.valid if _is_held_out(each)] if run else []
    unseen = [entry.table for entry in read_corpora(earlier, store, Cleaning())]
    return held_out(tables, recipe.directions, cleaning_of(clean), word_lists, unseen)


def _is_held_out(corpus: CorpusSpec) -> bool:
    return (path := Path(corpus.path or "")).match(f"{INPUTS}/valid*.jsonl") and path.exists()


def _held_out_entry(path: Path, rows: Rows) -> CorpusSpec:
    """The languages are named, since a key such as "id" could also be the rows' names."""
    languages = dict.fromkeys(key for row in rows for key in row if not key.endswith("-dia"))
    return CorpusSpec(path=str(path), languages=list(languages))
