"""What an addition stores of its command and its rounds, and how the same command goes on with them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from couple.adding.base import Base
from couple.adding.options import Addition, Effort
from couple.adding.rounds import Round, has_begun, monolingual_reading
from couple.console import quoted, say, warn
from couple.runs import checkpoint, migrations
from couple.runs.inputs import INPUTS, LAST_SPEC, OPTIONS, ROUNDS, round_folders
from couple.runs.moved import with_moved_paths
from couple.runs.run import Run
from couple.spec.loading import corpus_paths, load_spec
from couple.spec.schema import RunModel, Spec
from langbins.errors import InputError
from langbins.store import Store


def stored_files(addition: Addition, base: Base, rounds: Sequence[Round], store: Store) -> dict[str, str]:
    """The texts to leave in the run's inputs, by name."""
    plan = {"paths": _paths(addition, base), "rounds": list(map(asdict, rounds))}
    return {
        LAST_SPEC: checkpoint.as_text(rounds[-1].spec),
        OPTIONS: checkpoint.as_text(_options(addition, base, store)),
        ROUNDS: checkpoint.as_text(plan),
    }


def as_begun(addition: Addition, run: Run) -> Addition:
    """The addition, with its corpora read as format 1 read them if that began the run."""
    if (run.path / INPUTS / ROUNDS).exists():
        return addition
    corpora: dict[str, Any] = {
        key: [replace(corpus, literal=True) for corpus in getattr(addition, key)]
        for key in ("data", "valid", "dictionaries", "monolingual")
    }
    return replace(addition, **corpora)


def resumed_rounds(
    addition: Addition, base: Base, run: Run, store: Store, plan_as_format_1: Callable[[], list[Round]]
) -> list[Round]:
    """The stored rounds, with the files where the command now has them, and with its settings."""
    inputs, paths = run.path / INPUTS, _paths(addition, base)
    if not (inputs / LAST_SPEC).exists() and not (inputs / ROUNDS).exists():
        raise InputError(
            f"{run.path} has no {INPUTS}/{ROUNDS} of `add-language`. Go on with "
            f"`couple train --continue-training {quoted(run.path)}`, or use a new --output."
        )
    before = migrations.addition_options(inputs / OPTIONS)
    _require_same(before, _options(addition, base, store), run)
    if (inputs / ROUNDS).exists():
        plan = checkpoint.read_json(inputs / ROUNDS)
        rounds, moved = (
            [Round(**each) for each in plan["rounds"]],
            dict(zip(plan["paths"], paths, strict=True)),
        )
    else:
        rounds = _rounds_of_format_1(addition, run, plan_as_format_1)
        moved = _moved_by_name(addition, rounds, paths, run)
    # Models and corpora differ between rounds, so only the settings of training fit them all.
    has_rounds = addition.monolingual and addition.effort is not Effort.quick
    settings = [each for each in addition.settings if _is_of_training(each) or not has_rounds]
    if others := [
        each for each in addition.settings if each not in (*settings, *before.get("--set", [each]))
    ]:
        raise _refusal(run, f"it began without --set {others[0]}")
    folders = [*(inputs / Path(each.folder).name for each in rounds[:-1]), run.path]

    resumed = []
    for each, folder in zip(rounds, folders, strict=True):
        raw = migrations.upgraded_spec(each.spec)
        if has_begun(folder):
            raw.pop("training", None)  # The round's coupling.json has them, as the last start left them.
        spec = with_moved_paths(Spec.model_validate(raw), run.path, moved)
        given = load_spec(spec.as_json(given_only=True), settings).as_json(given_only=True)
        resumed.append(replace(each, folder=str(folder.absolute()), spec=given))
    say(f"{run.path} has begun to learn {addition.named}, and keeps the plan that it began with.")
    return resumed


def _options(addition: Addition, base: Base, store: Store) -> dict[str, Any]:
    """What a resume must repeat. The other corpora's text is compared by the round that goes on."""
    monolingual = [
        monolingual_reading(each, addition.languages, base, store) for each in addition.monolingual
    ]
    corpora = {"data": addition.data, "valid": addition.valid, "dictionary": addition.dictionaries}
    corpora |= {"corrections": addition.corrections}
    return {
        "language": ",".join(sorted(addition.languages)),
        "reader": addition.reader and Path(addition.reader).name,
        "like": addition.like,
        "method": addition.method,
        "teach": ",".join(addition.teach),
        "effort": addition.effort,
        "monolingual": [own.key for each in monolingual for own in each.table.columns.values()],
        **{
            option: [
                [len(each.paths), [*each.languages], dict(each.columns), each.encoding] for each in given
            ]
            for option, given in corpora.items()
        },
        "MODEL": list(base.models),
        "--set": list(addition.settings),
    }


def _require_same(before: dict[str, Any], now: dict[str, Any], run: Run) -> None:
    for option, old in ({"reader": None} | before).items():
        if option == "--set" or old == now[option]:
            continue
        if option == "MODEL":
            raise _refusal(run, "it began with another MODEL")
        if isinstance(old, list):
            raise _refusal(run, f"it began with {'other' if old else 'no'} --{option} text")
        raise _refusal(run, f"it began with --{option} {old}" if old else f"it began without --{option}")


def _refusal(run: Run, change: str) -> InputError:
    return InputError(
        f"{run.path} cannot be resumed, since {change}. Undo the change, or use a new --output."
    )


def _is_of_training(setting: str) -> bool:
    return setting.strip().startswith("training.") and not setting.strip().startswith("training.stages")


def _paths(addition: Addition, base: Base) -> list[str]:
    """The model and the files of the command, as specs name them."""
    corpora = (*addition.data, *addition.valid, *addition.dictionaries, *addition.monolingual)
    files = (path for corpus in corpora for path in corpus.paths)
    readers = [addition.reader] if addition.reader else []
    return [base.place, *(os.path.normpath(path.absolute()) for path in files), *readers]


def _rounds_of_format_1(addition: Addition, run: Run, plan: Callable[[], list[Round]]) -> list[Round]:
    """Format 1 stored only the last round's spec and those of rounds that began. Others are planned again."""
    if has_begun(run.path):
        rounds = [
            Round(str(each), "the real pairs alone", {}, 1) for each in (*round_folders(run.path), run.path)
        ]
    else:
        rounds = plan()
    for index, each in enumerate(rounds):
        if has_begun(each.folder):
            spec = Run(Path(each.folder)).spec().as_json()
        elif each is rounds[-1]:
            spec = checkpoint.read_json(run.path / INPUTS / LAST_SPEC)
        else:
            spec = migrations.replanned_spec_1(each.spec, addition.effort, addition.settings)
        rounds[index] = replace(each, spec=spec | {"format_version": 1})
    return rounds


def _moved_by_name(
    addition: Addition, rounds: Sequence[Round], paths: Sequence[str], run: Run
) -> dict[str, str]:
    """Format 1 did not store the command's paths, so its files are known by their names."""
    specs = [Spec.model_validate(each.spec) for each in rounds]
    stored = {
        path for spec in specs for each in (*spec.data.train, *spec.data.valid) for path in corpus_paths(each)
    }
    model, *files = paths
    given = {Path(path).name: path for path in files if path not in stored}
    moved = {old: given[Path(old).name] for old in stored - set(files) if Path(old).name in given}
    known = {Path(path).name for path in stored}
    unknown = [each.name for each in addition.data if known.isdisjoint(path.name for path in each.paths)]
    if len(unknown) == len(addition.data):
        raise _refusal(run, "it began with other --data")
    for name in unknown:
        warn(f"{name} is not used, since the run began without it.")
    origin = next(iter(specs[0].models.values())).from_
    return moved | {origin.run if isinstance(origin, RunModel) else origin or "": model}
