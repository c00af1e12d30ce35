import json
import pkgutil
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import numpy as np
import pytest

import couple as api
from tests import short, tiny
from tests.commands import SAMPLES, TINY, couple, events, sample, train, write_spec

pytestmark = pytest.mark.slow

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


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: api.fit(7, "run"), "spec"),
        (lambda: api.fit(SPEC, "run", stop_after="3"), "stop_after"),
        (lambda: api.fit(SPEC, "run", stop_after=np.int64(0)), "stop_after must be at least 1"),
        (lambda: api.load(None), "run"),
        (lambda: api.load("a", b"b"), "more"),
        (lambda: api.evaluate("run", ["a.en", 2]), "files"),
        (lambda: api.evaluate("run", "a.tsv", beams=True), "beams"),
        (lambda: api.export("run", "out", format="onnx"), "format"),
        (lambda: api.add_language("model", language=3, data="a.tsv", output="run"), "language"),
        (lambda: api.check(SPEC, progress="yes"), "progress"),
    ],
)
@pytest.mark.quick
def test_an_argument_of_the_wrong_type_is_named(call, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(api.InputError, match=name):
        call()
    assert not list(tmp_path.iterdir())


def test_check_and_evaluate_return_what_json_prints(tmp_path):
    spec = write_spec(tmp_path / "spec.json", SPEC)
    printed = couple("check", "--coupling", spec, "--json", "--set", "training.tokens_per_step=32").out
    assert api.check(spec, settings={"training.tokens_per_step": 32}) == json.loads(printed)
    run, files = api.fit(spec, tmp_path / "run"), [SAMPLES / "valid.en", SAMPLES / "valid.de"]
    printed = couple("evaluate", run, *files, "--beams", 1, "--json").out
    assert api.evaluate(run, files, beams=1) == json.loads(printed)


@short.capped()
def test_the_whole_way_from_a_thread_with_progress(tmp_path):
    told, files = [], [SAMPLES / "valid.en", SAMPLES / "valid.cs"]

    def work():
        settings = {"training.steps": 3, "models.czech.lora_rank": 2}
        added = api.add_language(
            tiny.folder("t5"),
            language="cs",
            data=files,
            output=tmp_path / "run",
            settings=settings,
            progress=told.append,
        )
        pack = api.export(added, tmp_path / "pack", format="pack")
        lines = api.load(pack).translate(["The dog."], "en", "cs", beams=1, progress=told.append)
        return added, api.report(added), lines

    with ThreadPoolExecutor(1) as thread:
        added, page, lines = thread.submit(work).result()
    assert added.finished and list(added.evaluation["directions"]) == ["en:cs"]
    assert all(old["identical"] == old["sentences"] > 0 for old in added.old_directions.values())
    assert "en:de" in added.old_directions
    assert page == tmp_path / "run" / "report.html" and page.exists()
    assert lines == api.load(added).translate(["The dog."], "en", "cs", beams=1)
    assert [(each.done, each.total) for each in told if each.task == "Training"] == [(1, 3), (2, 3), (3, 3)]
    assert told[-1] == api.Progress("Translating en:cs", 1, 1)


def test_no_module_takes_the_place_of_a_public_function():
    for module in pkgutil.iter_modules(api.__path__):
        if module.name != "__main__":
            import_module(f"couple.{module.name}")
    assert all(callable(getattr(api, name)) for name in api.__all__)
