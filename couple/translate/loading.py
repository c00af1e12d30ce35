"""A translator from the paths that a user gives."""

from collections.abc import Mapping, Sequence

from couple.runs.opening import open_system
from couple.team import Team
from couple.translate.engine import TorchEngine
from couple.translate.translator import Translator


def load_translator(paths: Sequence[str], team: Team, locations: Mapping[str, str]) -> Translator:
    system = open_system(paths, locations).to(team.device)
    return Translator(system.coupling, TorchEngine(system), team)
