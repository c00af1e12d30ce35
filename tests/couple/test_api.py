import pytest

import couple as api
from tests.commands import TINY, couple, events, sample, train

SPEC = {
    "models": {"anchor": {"new": TINY, "languages": ["en", "de"]}},
    "data": {"train": [sample("train", "en", "de", limit=40)], "directions": ["en:de"]},
    "training": {"steps": 4, "tokens_per_step": 64, "log_steps": 1},
}


def test_fit_and_load_do_what_the_commands_do(tmp_path):
    run = api.fit(SPEC, str(tmp_path / "api"), stop_after=2)
    assert len(events(run)) == 2
    assert api.fit(SPEC, run) == tmp_path / "api"
    train(tmp_path / "command", SPEC)
    assert [step["loss"] for step in events(run)] == [step["loss"] for step in events(tmp_path / "command")]
    printed = couple("translate", tmp_path / "command", "--from", "en", "--to", "de", stdin="The dog.\n").out
    assert api.load(run).translate(["The dog."], source="en", target="de") == printed.splitlines()


def test_a_mistake_raises_input_error(tmp_path):
    with pytest.raises(api.InputError, match="epochs"):
        api.fit(SPEC | {"training": {"epoks": 1}}, tmp_path / "run")
    with pytest.raises(api.InputError, match="does not exist"):
        api.load(tmp_path / "run")
