"""Says what an addition will train, and what it will not."""

from collections.abc import Sequence
from itertools import combinations

from couple.adding.options import Effort
from couple.adding.recipe import Recipe
from couple.adding.rounds import Round
from couple.console import quoted, say, warn
from couple.runs.run import Run


def announce(recipe: Recipe, run: Run, rounds: Sequence[Round]) -> None:
    addition, base = recipe.addition, recipe.base
    directions = ", ".join(map(str, [*recipe.directions, *recipe.taught]))
    if improved := recipe.improved:
        say(f'Improving {addition.named} of {addition.model.name}: "{improved.name}" trains on.')
        if improved.home:
            say(f"It keeps the training data and the validation rows of {improved.home.path}.")
            if improved.later:
                say("So it does for the directions that later runs trained through that model.")
        else:
            warn("The run that trained it is not at hand, so only the data that is given here is used.")
    else:
        say(f"Adding {addition.named} to {addition.model.name} by the method {recipe.method}.")
    if relative := recipe.relative:
        say(f'It starts from "{relative.name}", which has {addition.like} and stays as it is.')
    say(f"It trains {directions}.")
    for number, each in enumerate(rounds if len(rounds) > 1 else [], 1):
        say(f"  round {number}: {each.purpose}")
    if addition.monolingual and addition.effort is Effort.quick:
        warn("--effort quick does not back-translate, so --monolingual is not used.")
    if recipe.dictionary_weight < 1:
        say(f"Dictionaries get the weight {recipe.dictionary_weight}, so as not to drown the sentences.")
    for obstacle in filter(None, dict.fromkeys(recipe.obstacles.values())):
        barred = (str(one) for one, reason in recipe.obstacles.items() if reason == obstacle)
        say(f"It cannot train {', '.join(barred)}: {obstacle}")
    paired = set(map(frozenset, recipe.obstacles))
    apart = [pair for pair in combinations(recipe.languages, 2) if frozenset(pair) not in paired]
    if apart and not improved:
        say(f"No corpus pairs {', '.join(map(' with '.join, apart))}, so those directions are not trained.")
    if languages := recipe.addable_next:
        say(
            f"To translate into {', '.join(languages)} too, afterwards run "
            f"`couple add-language {quoted(run.path)} --language {','.join(languages)}` "
            "with the same --data and a new --output."
        )
    if None in (base.reads, base.writes) and base.has_encoder:
        warn(f"{addition.model.name} does not name its languages, so it is taken to have those of the data.")
    for name in recipe.unused:
        warn(f"{name} is not used, since it holds none of these directions.")
    if addition.like and not recipe.adds_a_tag:
        warn(f"--like has no effect with the method {recipe.method} on this model.")
    if not recipe.method.freezes:
        warn("Fine-tuning changes how the model translates its old languages.")
