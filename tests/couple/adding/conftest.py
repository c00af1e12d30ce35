import pytest

from tests import short, tiny
from tests.couple.adding.additions import add, table


@pytest.fixture(scope="module", autouse=True)
def _short(short_outputs):
    pass


@pytest.fixture(scope="session")
def livonian(tmp_path_factory):
    """The sample's Czech text plays a language that NLLB lacks."""
    folder = tmp_path_factory.mktemp("livonian")
    data = table(folder / "memory.tsv", English="en", Livonian="cs")
    with short.capped():
        return folder / "run", add(tiny.folder("nllb"), "liv", folder / "run", "--like", "et", "--data", data)
