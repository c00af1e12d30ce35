"""Runs couple and its peers in alternation, and prints how long each takes to reach a score."""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from benchmarks.arms import report
from benchmarks.figures import show
from benchmarks.time_to_score.ratios import figures
from benchmarks.time_to_score.recipes import TASKS
from benchmarks.time_to_score.trials import Result, Trial


def parse() -> argparse.Namespace:
    def absolute(path: str) -> Path:
        return Path(path).absolute()

    def setting(text: str) -> tuple[str, object]:
        key, value = text.split("=", 1)
        return key, json.loads(value)

    parser = argparse.ArgumentParser(prog="python -m benchmarks.time_to_score", description=__doc__)
    parser.add_argument("task", choices=list(TASKS))
    parser.add_argument("--data", type=absolute, required=True, help="Multi30k, or MAFAND-MT for tswana")
    parser.add_argument("--work", type=absolute, required=True, help="for Eole's environment, runs and logs")
    parser.add_argument("--against", type=absolute, help='a checkout of couple, for the recipe "earlier"')
    parser.add_argument("--rounds", type=int, default=3)
    tuning = parser.add_argument_group("for tuning a recipe")
    tuning.add_argument("--only", nargs="+", metavar="RECIPE")
    tuning.add_argument("--set", type=setting, action="append", default=[], metavar="KEY=JSON")
    tuning.add_argument("--pairs", type=int, help="train on the first pairs only")
    tuning.add_argument("--lines", type=int, help="score the first validation lines only")
    options = parser.parse_args()
    task = TASKS[options.task]
    names = [recipe.name for recipe in task.recipes if recipe.trainer != "earlier" or options.against]
    if not set(options.only or []) <= set(names):
        parser.error(f"--only takes {', '.join(names)}")
    if options.set and len(options.only or []) != 1:
        parser.error("--set changes one recipe, so name that with --only")
    files = [
        options.data / f"{split}.{code}" for split in ("train", task.valid) for code in ("en", task.language)
    ]
    if missing := [str(file) for file in files if not file.is_file()]:
        parser.error(f"--data lacks these files: {', '.join(missing)}")
    options.only = options.only or names
    return options


def main() -> None:
    options = parse()
    task = replace(TASKS[options.task], pairs=options.pairs or TASKS[options.task].pairs)
    recipes = [
        replace(recipe, settings=recipe.settings | dict(options.set))
        for recipe in task.recipes
        if recipe.name in options.only
    ]
    results: dict[str, list[Result]] = {recipe.name: [] for recipe in recipes}
    for number in range(options.rounds):
        # Every other round runs backwards, so that a drift favours nobody.
        for recipe in recipes[::-1] if number % 2 else recipes:
            result = Trial(task, recipe, options.data, options.work, options.against, options.lines).run()
            results[recipe.name].append(result)
            report(
                recipe.name, seconds=round(result.seconds), score=round(result.score, 1), **dict(options.set)
            )
    show(f"To {task.score:g} {task.metric} on validation", figures(task, results))


if __name__ == "__main__":
    main()
