import json
import subprocess
import sys

import pytest
from hypothesis import given, strategies

from couple.runs.migrations import load_stored_spec
from couple.spec.changes import changes, completed
from couple.spec.loading import load_spec
from langbins.errors import InputError
from tests.reading import seeded, write

LEAST = {"models": {"anchor": {"new": {}}}, "data": {"train": ["a.tsv"]}}
FULL = {
    "models": {
        "anchor": {"from": "owner/model", "train": "none"},
        "livonian": {"derive": {"from": "anchor", "like": "Estonian"}, "languages": ["liv"]},
        "voro": {"from": {"run": "runs/vro", "model": "voro"}, "bridge": {"layers": 2}},
    },
    "data": {
        "train": [
            {"files": {"EN": "train.en", "est_Latn": "../train.et"}},
            {"path": "mono.liv", "translate": {"direction": "liv:est", "with": "./teacher"}},
        ],
        "valid": "dev.jsonl",
        "directions": ["eng:*"],
        "routes": ["voro:anchor"],
        "clean": {"max_ratio": False, "max_characters": True},
    },
    "training": {"epochs": 3, "stages": [{"share": 0.5, "train": {"livonian": ["embeddings"]}}, {}]},
}


def mistakes(*settings, spec=FULL):
    with pytest.raises(InputError) as caught:
        load_spec(spec, settings)
    return [line.strip() for line in str(caught.value).splitlines()[1:]] or [str(caught.value)]


def test_two_keys_are_enough():
    spec = load_spec(LEAST)
    assert (spec.models["anchor"].train, spec.data.directions, spec.data.valid) == ("all", ["*:*"], [])
    assert (spec.training.seed, spec.data.clean.max_lost) == (1, 0.01)


def test_an_escaped_emoji_in_a_path_is_one_character(tmp_path):
    path = write(tmp_path / "spec.json", json.dumps(LEAST | {"data": {"train": ["🦊.tsv"]}}))
    assert load_spec(path).data.train[0].path == str(tmp_path / "🦊.tsv")


def test_a_run_that_was_stored_without_a_key_resumes_as_it_was_trained(tmp_path):
    old = load_spec(LEAST).as_json()
    del old["data"]["clean"]["marked"], old["training"]["stand_ins"], old["training"]["sampled_softmax"]
    path = write(tmp_path / "coupling.json", json.dumps(old))
    assert load_spec(path).data.clean.marked and load_spec(path).training.stand_ins > 0
    stored = load_stored_spec(path)
    resumed = completed(load_spec(LEAST | {"format_version": 1}, ["training.patience=null"]), stored)
    assert (resumed.training.stand_ins, resumed.training.sampled_softmax) == (0, False)
    assert not resumed.data.clean.marked and not changes(stored, resumed)


def test_a_file_gives_canonical_codes_and_paths_from_its_own_folder(tmp_path):
    spec = load_spec(write(tmp_path / "in" / "spec.json", json.dumps(FULL)))

    pairs, mono = spec.data.train
    assert pairs.files == {"en": f"{tmp_path}/in/train.en", "et": f"{tmp_path}/train.et"}
    assert (mono.translate.direction, mono.translate.with_) == ("liv:et", f"{tmp_path}/in/teacher")
    assert [corpus.path for corpus in spec.data.valid] == [f"{tmp_path}/in/dev.jsonl"]
    anchor, livonian, voro = spec.models.values()
    assert (anchor.from_, livonian.derive.like) == ("owner/model", "et")
    assert (voro.from_.run, voro.train) == (f"{tmp_path}/in/runs/vro", "none")
    assert spec.data.directions == ["en:*"]
    assert (spec.data.clean.max_ratio, spec.data.clean.max_characters) == (None, 4000)


def test_the_stored_form_loads_as_it_was():
    spec = load_spec(FULL)
    assert load_spec(spec.as_json()).as_json() == spec.as_json()


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("training.lr=1e-3", 0.001),
        ("training.max_tokens=1e3", 1000),
        ("training.warmup=4e3", 4000),
        ("training.warmup=0.25", 0.25),
        ("training.schedule=cosine", "cosine"),
        ('training.schedule="cosine"', "cosine"),
        ("training.clip_norm=null", None),
        ("training.stages.1.lr=0.5", 0.5),
        ("data.directions=Estonian:en", ["et:en"]),
        ("data.valid.0.limit=5", 5),
        ("models.anchor.prompt=a=b: ", "a=b: "),
    ],
)
def test_set_takes_a_dotted_key_and_a_json_value(setting, expected):
    found = load_spec(FULL, [setting]).as_json()
    for key in setting.partition("=")[0].split("."):
        found = found[int(key) if key.isdigit() else key]
    assert (found, type(found)) == (expected, type(expected))


def test_set_takes_what_a_python_user_types():
    settings = ["training.lr=.001", "training.compile=True", "training.clip_norm=None"]
    training = load_spec(FULL, settings).training
    assert (training.lr, training.compile, training.clip_norm) == (0.001, True, None)
    assert "Set data.valid as a whole" in mistakes("data.valid.0=dev.tsv", spec=LEAST)[0]


def test_set_of_steps_replaces_epochs():
    training = load_spec(FULL, ["training.steps=7"]).training
    assert (training.steps, training.epochs) == (7, None)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("training.epoch=1", 'training.epoch: Unknown key. Did you mean "epochs"?'),
        ("training.learning_rate=1", 'training.learning_rate: Unknown key. Did you mean "lr"?'),
        ("epochs=1", "epochs: Unknown key. Did you mean training.epochs?"),
        ("training.dropout=0", "Did you mean models.NAME.dropout?"),
        ("data.train.1.wieght=2", 'data.train.1.wieght: Unknown key. Did you mean "weight"?'),
        ("models.voro.from.modle=a", 'models.voro.from.modle: Unknown key. Did you mean "model"?'),
        ('models.train={"form": "a"}', 'models.train.form: Unknown key. Did you mean "from"?'),
        ("training.schedule=cosin", 'training.schedule: Unknown value "cosin". Did you mean "cosine"?'),
        ("training.epochs=true", "training.epochs: It must be a valid integer, not true."),
        ("training.lr=NaN", "training.lr: It must be a finite number"),
        ("training.warmup=1.0", "training.warmup: Give a count"),
        ('models.voro.train=["encodr"]', 'Did you mean "encoder"?'),
        ("models.voro.languages=Estonain", "et (Estonian)"),
        ("models.voro.new={}", "models.voro: Give exactly one of"),
        ("models.anchor.train=lora", "models.livonian.derive.from: A derived model needs a frozen body"),
        ("models.livonian.derive.from=ancor", 'Did you mean "anchor"?'),
        ("models.anchor.prompt={target}", 'Did you mean "target_name"?'),
        ("data.directions=en-et", 'data.directions.0: "en-et" must be two names joined by a colon'),
        ("data.routes=vro:anchor", 'data.routes.0: No model "vro". Did you mean "voro"?'),
        ("data.train=[]", "data.train: It must not be empty."),
        ("data.train.0.files.eng=b", "data.train.0.files: It names the language en twice"),
        ("data.train.1.translate.with=livonian", "is not trained yet"),
        ("data.valid.0.weight=2", "data.valid.0.weight: This key is for training corpora only."),
        ("data.train.2.limit=1", "Give an index below 2"),
        ("training.lr", "--set takes KEY=VALUE"),
        ("format_version=99", "Upgrade couple"),
    ],
)
def test_a_mistake_is_named_once_with_its_place_and_remedy(setting, message):
    (found,) = mistakes(setting)
    assert message in found


def test_mistakes_of_every_kind_come_at_once():
    spec = FULL | {"training": {"epochs": 1, "steps": 1, "lr": "fast", "sead": 1}}
    settings = ["models.voro.new={}", "models.voro.dropout=2", "data.routes=a:anchor", "data.valid=[3]"]
    assert {line.partition(":")[0] for line in mistakes(*settings, spec=spec)} == {
        *("training", "training.lr", "training.sead"),
        *("models.voro", "models.voro.dropout"),
        *("data.routes.0", "data.valid.0"),
    }


def places(value, path=()):
    yield path
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, each in inner:
        yield from places(each, (*path, str(key)))


WORDS = strategies.sampled_from(
    ["", "from", "train", "anchor", "en", "~nobody/a", "\0", "\ud800", "{", "a" * 999]
)
VALUES = strategies.recursive(
    strategies.sampled_from([None, True, -1, 0.5, 1e300, 10**30]) | WORDS,
    lambda inner: strategies.lists(inner, max_size=2) | strategies.dictionaries(WORDS, inner, max_size=2),
    max_leaves=3,
)


@seeded
@given(strategies.lists(strategies.tuples(strategies.sampled_from([*places(FULL)][1:]), VALUES), min_size=1))
@pytest.mark.slow
def test_any_value_anywhere_is_taken_or_refused_in_words(edits):
    for path, value in edits:
        try:
            stored = load_spec(FULL, [f"{'.'.join(path)}={json.dumps(value)}"]).as_json()
        except InputError as error:
            assert "mistake" in str(error)
        else:
            assert load_spec(stored).as_json() == stored


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_editors_save_it(tmp_path, encoding):
    text = '{ // the models\r\n"models": {"a": {"from": "x//y,}", /* none */ "train": [],},},\r\n'
    text += '"data": {"train": "õ"}}'
    spec = load_spec(write(tmp_path / "spec.json", text.encode(encoding)))
    assert (spec.models["a"].from_, spec.data.train[0].path) == ("x//y,}", f"{tmp_path}/õ")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("/* a\nb */ {“models”: 1}", "line 2, near column 8"),
        ('{"data": 1, "data": 2}', '"data" twice'),
        ("```json\n```\n", "is empty"),
        ("[]", "one JSON object"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=["curly quotes", "repeated key", "empty", "list", "deep"],
)
def test_a_file_that_is_no_spec(tmp_path, text, message):
    assert message in mistakes(spec=write(tmp_path / "spec.json", text))[0]


def test_on_a_resume_omitted_keys_keep_their_stored_values():
    stored = load_spec(FULL, ["training.lr=0.01", "training.seed=5"])
    spec = completed(load_spec(FULL, ["training.steps=9", "data.train.1.path=moved.liv"]), stored)
    assert {change.key: (change.new, change.allowed) for change in changes(stored, spec)} == {
        "training.epochs": (None, True),
        "training.steps": (9, True),
    }
    (change,) = changes(stored, completed(load_spec(FULL, ["training.seed=6"]), stored))
    assert (change.key, change.allowed) == ("training.seed", False)


def test_a_new_model_of_defaults_resumes():
    stored = load_spec(LEAST, ["models.anchor.new.width=8"])
    assert changes(stored, completed(load_spec(LEAST), stored)) == []


def test_a_path_is_found_in_either_normal_form(tmp_path):
    corpus = write(tmp_path / "to\u0303lked.tsv", "")
    spec = load_spec(LEAST, [f"data.train={tmp_path}/t\u00f5lked.tsv"])
    assert corpus.samefile(spec.data.train[0].path)


@pytest.mark.parametrize("command", ["check", "train"])
@pytest.mark.slow
def test_a_mistake_is_reported_before_torch_is_imported(tmp_path, command):
    path = write(tmp_path / "spec.json", json.dumps(LEAST | {"trainng": {}}))
    arguments = [sys.executable, "-X", "importtime", "-m", "couple", command, "--coupling", path]
    done = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert 'Did you mean "training"?' in done.stderr
    assert "torch" not in done.stderr
