import json
import shutil
from itertools import count

import pytest

import couple as api
from couple.adding.result import _change
from couple.runs.run import Run
from tests import tiny
from tests.commands import TINY, couple, events, sample, train
from tests.couple.adding.additions import add, lines, routes, spec_of, table
from tests.couple.train.small import moments

pytestmark = pytest.mark.slow

NEW_LETTERS = "ȭḑ"
# A rate at which no weight moves, so that no checkpoint beats the starting weights.
STILL = "--set=training.lr=1e-20"


def new_data(path, language="liv"):
    rows = zip(lines("en", 70)[40:], lines("cs", 70)[40:], strict=True)
    text = "".join(f"{english}\t{czech} {NEW_LETTERS}\n" for english, czech in rows)
    path.write_text(f"en\t{language}\n{text}", encoding="utf-8")
    return path


def content(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def pieces(run, model):
    manifest = json.loads((Run(run).best() / "system.json").read_text(encoding="utf-8"))
    return manifest["models"][model]["vocabulary"][0]["pieces"]


@pytest.fixture(scope="module")
def improved(livonian, tmp_path_factory):
    folder, before = tmp_path_factory.mktemp("improved"), content(livonian[0])
    result = add(livonian[0], "liv", folder / "run", "--data", new_data(folder / "new.tsv"))
    assert content(livonian[0]) == before
    return folder / "run", result


def test_it_goes_on_with_old_and_new_data_and_the_old_validation_rows(livonian, improved):
    (first, _), (second, result) = livonian, improved
    assert list(spec_of(second)["models"]) == ["anchor", "livonian"]
    assert routes(second) == {"anchor:livonian", "livonian:anchor"}
    assert ["en:liv", "anchor:livonian", "68"] in [line.split()[:3] for line in result.err.splitlines()]
    assert (second / "inputs/valid.jsonl").read_bytes() == (first / "inputs/valid.jsonl").read_bytes()
    old, new = pieces(first, "livonian"), pieces(second, "livonian")
    assert new[: len(old)] == old and set(NEW_LETTERS) <= set(new[len(old) :])
    assert "cannot write" not in result.err


def test_it_first_scores_its_starting_weights(livonian, improved):
    start, earlier = events(improved[0], "validation")[0], events(livonian[0], "validation")
    assert (start["step"], start["score"]) == (0, max(each["score"] for each in earlier))


def test_it_ends_with_the_scores_before_and_after(livonian, tmp_path, monkeypatch):
    first, second, rising = livonian[0], tmp_path / "run", count()
    monkeypatch.setattr("couple.train.validation.Validator._mean", lambda *_: float(next(rising)))
    result = add(first, "liv", second, "--data", new_data(tmp_path / "new.tsv"))
    scores = [api.evaluate(run, second / "inputs/valid.jsonl")["directions"] for run in (first, second)]
    before, after = (each["en:liv"]["chrf++"] for each in scores)
    assert (
        f"en:liv: chrF++ {before:.1f} before and {after:.1f} after: " in result.out and "(p = " in result.out
    )
    assert "The old directions are unchanged" in result.out


def test_it_resumes_to_the_same_weights_also_from_its_starting_checkpoint(livonian, improved, tmp_path):
    run = tmp_path / "run"
    arguments = [livonian[0], "liv", run, "--data", improved[0].parent / "new.tsv"]
    add(*arguments, "--stop-after", 1)
    # As a kill before that checkpoint would have left it.
    shutil.rmtree(Run(run).checkpoint(1))
    (run / ".saved").unlink()
    assert Run(run).steps() == [0]
    add(*arguments, "--stop-after", 2)
    assert "step 0  validation" not in add(*arguments).err
    first, second = (Run(each).checkpoint(3) / "weights.safetensors" for each in (improved[0], run))
    assert first.read_bytes() == second.read_bytes()
    assert events(run, "validation") == events(improved[0], "validation")


def test_the_starting_weights_stay_the_best_until_they_are_beaten(livonian, tmp_path):
    first, run = livonian[0], tmp_path / "run"
    models = {name: {"from": {"run": str(first), "model": name}} for name in ("anchor", "livonian")}
    models["livonian"]["train"] = "all"
    data = {"train": [str(first.parent / "memory.tsv")], "valid": [str(first / "inputs/valid.jsonl")]}
    result = train(run, {"models": models, "data": data, "training": {"steps": 2}}, STILL)
    assert result.err.count("the best so far") == 1 and "It holds the starting weights" in result.err
    assert Run(run).best() == Run(run).checkpoint(0)
    couple("report", run)
    couple("export", run, "--output", tmp_path / "pack")
    outputs = [api.load(each).translate(lines("en", 2), "en", "liv") for each in (first, tmp_path / "pack")]
    assert outputs[0] == outputs[1]


def test_a_model_from_scratch_gets_new_characters_and_keeps_its_directions(tmp_path):
    first, run, valid = tmp_path / "first", tmp_path / "run", sample("valid", "en", "cs", limit=2)
    data = {"train": [sample("train", "en", "cs", limit=40)], "valid": [valid], "directions": ["en:cs"]}
    train(first, {"models": {"own": {"new": TINY}}, "data": data, "training": {"steps": 2}})
    result = add(first, "cs", run, "--data", new_data(tmp_path / "new.tsv", "cs"), STILL)
    assert "It trains en:cs." in result.err and "Nothing beat the starting weights" in result.out
    assert "before and" not in result.out and (result.err + result.out).count("not usable yet") <= 1
    assert events(run, "validation")[0]["score"] == max(each["score"] for each in events(first, "validation"))
    assert set(NEW_LETTERS) <= set(pieces(run, "own"))


@pytest.mark.parametrize(
    ("after", "p", "rows", "verdict"),
    [
        (42, 0.01, 300, "significantly better"),
        (38, 0.01, 300, "significantly worse"),
        (42, 0.2, 300, "no significant difference"),
        (42, 0.01, 2, "too few rows to tell"),
    ],
)
def test_the_verdict_follows_the_gain_and_its_p_value(after, p, rows, verdict):
    assert f"after: {verdict}" in _change({"chrf++": 40, "p_values": {"chrf++": p}}, after, rows)


def test_adapters_go_on_too(tmp_path):
    old = table(tmp_path / "old.tsv", en="en", liv="cs")
    add(tiny.folder("nllb"), "liv", tmp_path / "first", "--data", old, "--method", "lora")
    result = add(tmp_path / "first", "liv", tmp_path / "run", "--data", new_data(tmp_path / "new.tsv"))
    assert spec_of(tmp_path / "run")["models"]["anchor"]["train"] == "lora"
    assert "The improved directions" in result.out and "cannot write" not in result.err
    old.unlink()
    refused = add(tmp_path / "first", "liv", tmp_path / "other", "--data", tmp_path / "new.tsv", status=2)
    assert "old.tsv, which is gone" in refused.err


def test_an_old_corpus_that_was_cut_is_refused_unless_it_is_given_again(livonian, tmp_path):
    first = shutil.copytree(livonian[0], tmp_path / "first")
    spec = (first / "coupling.json").read_text(encoding="utf-8")
    old = table(tmp_path / "memory.tsv", 3, English="en", Livonian="cs")
    (first / "coupling.json").write_text(spec.replace(str(livonian[0].parent / old.name), str(old)), "utf-8")
    arguments = [first, "liv", tmp_path / "run", "--data", new_data(tmp_path / "new.tsv")]
    said = add(*arguments, status=2).err
    assert "memory.tsv has other text" in said and "now has 3 rows" in said
    add(*arguments, old, "--stop-after", 1)


def test_directions_that_a_later_run_trained_through_the_model_are_kept_and_scored(livonian, tmp_path):
    both, run = tmp_path / "both", tmp_path / "run"
    add(livonian[0], "vro", both, "--data", table(tmp_path / "voro.tsv", vro="fr", liv="cs"))
    result = add(both, "liv", run, "--data", new_data(tmp_path / "new.tsv"))
    trained = {each["route"] for each in json.loads(Run(run).audit.read_bytes())["bins"]}
    assert trained == {"anchor:livonian", "livonian:anchor", "livonian:võro", "võro:livonian"}
    assert set(events(run, "validation")[0]["directions"]) == {"en:liv", "liv:en", "liv:vro", "vro:liv"}
    assert "liv:vro" in result.out and "The old directions are unchanged" not in result.out
    assert 'The directions that do not use "livonian" are unchanged' in result.out
    assert not any(name.startswith("võro.") for name in moments(run))


def test_a_pack_goes_on_with_the_new_data_alone(livonian, improved, tmp_path):
    couple("export", livonian[0], "--output", tmp_path / "pack")
    data = improved[0].parent / "new.tsv"
    result = add(tmp_path / "pack", "liv", tmp_path / "run", "--data", data, "--stop-after", 1)
    assert "only the data that is given here" in result.err
    assert ["en:liv", "anchor:livonian", "29"] in [line.split()[:3] for line in result.err.splitlines()]


@pytest.mark.parametrize(
    ("language", "method", "remedy"),
    [
        ("liv", "lora", "leave out --method"),
        ("liv", "new", "leave out --method"),
        ("cs", "derive", "give that run's anchor itself"),
        ("cs", "lora", "give that run's anchor itself"),
    ],
)
def test_a_refusal_names_a_way_that_is_open(livonian, tmp_path, language, method, remedy):
    data = new_data(tmp_path / "new.tsv", language)
    assert (
        remedy
        in add(livonian[0], language, tmp_path / "run", "--data", data, "--method", method, status=2).err
    )


def test_corrections_replace_old_rows_and_the_card_credits_them(livonian, tmp_path):
    first, run = livonian[0], tmp_path / "run"
    held = [json.loads(line) for line in (first / "inputs/valid.jsonl").read_text("utf-8").splitlines()]
    trained = [line for line in lines("en", 10) if line not in {row["en"] for row in held}][:3]
    rows = zip([*trained, held[0]["en"]], lines("cs", 70)[60:], strict=False)
    path = tmp_path / "better.jsonl"
    path.write_text("".join(json.dumps({"en": en, "liv": liv}) + "\n" for en, liv in rows), encoding="utf-8")

    add(first, "liv", run, "--corrections", path, "--stop-after", 1)
    before, after = (json.loads((each / "audit.json").read_bytes()) for each in (first, run))
    assert [each["rows"] for each in after["bins"]] == [each["rows"] for each in before["bins"]]
    assert "replaced by a correction" in {drop["reason"] for drop in after["drops"]}
    now = [json.loads(line) for line in (run / "inputs/valid.jsonl").read_text("utf-8").splitlines()]
    assert now == [held[0] | {"liv": lines("cs", 70)[63]}, *held[1:]]

    assert "cannot be resumed" in add(first, "liv", run, "--data", path, status=2).err
    add(first, "liv", run, "--corrections", path, "--license", "cc-by-4.0", "--credit", "A club")
    card = (api.export(run, tmp_path / "pack") / "README.md").read_text(encoding="utf-8")
    assert "| memory.tsv | not stated | - |\n| better.jsonl | cc-by-4.0 | A club |" in card
