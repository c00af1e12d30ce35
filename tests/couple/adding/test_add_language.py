import json
from importlib.util import find_spec

import pytest
from safetensors.torch import load_file

import couple as api
from couple.runs.run import Run
from tests import tiny
from tests.commands import SAMPLES, couple
from tests.couple.adding.additions import add, lines, routes, spec_of, table

pytestmark = pytest.mark.slow


def test_it_trains_both_ways_and_ends_with_scores_and_the_proof(livonian):
    run, result = livonian
    assert spec_of(run)["models"]["livonian"] == {
        "derive": {"from": "anchor", "like": "et", "adapt_encoder": True},
        "languages": ["liv"],
    }
    assert routes(run) == {"anchor:livonian", "livonian:anchor"}
    assert "en:liv" in result.out and "liv:en" in result.out
    assert "chrF++ names numbers loops" in " ".join(result.out.split())
    assert [line.split() for line in result.out.splitlines() if "en:de" in line] == [["en:de", "2", "2"]]
    assert "The old directions are unchanged" in result.out
    assert "prompt" not in result.err


def test_a_card_says_that_these_scores_are_not_a_tests(livonian, tmp_path):
    couple("export", livonian[0], "--output", tmp_path)
    assert "Not a test set: valid.jsonl." in (tmp_path / "README.md").read_text(encoding="utf-8")


def test_regional_codes_are_read_as_the_models_and_dialects_stay_in_the_held_out_rows(tmp_path):
    pairs = list(zip(lines("en", 60), lines("cs", 60), strict=True))
    units = [
        {("en-US", "en-GB")[index % 2]: english, ("liv", "liv-LV", "liv-LV")[index % 3]: livonian}
        for index, (english, livonian) in enumerate(pairs[:30])
    ]
    body = "".join(
        "<tu>" + "".join(f'<tuv xml:lang="{code}"><seg>{unit[code]}</seg></tuv>' for code in unit) + "</tu>"
        for unit in units
    )
    (tmp_path / "memory.tmx").write_text(f"<tmx><body>{body}</body></tmx>", encoding="utf-8")
    words = "".join(f"kata{'a' * index}\tsõna{'a' * index}\teast\n" for index in range(20))
    (tmp_path / "words.tsv").write_text(f"Indonesian\tliv\tliv-dia\n{words}", encoding="utf-8")
    files = [tmp_path / name for name in ("memory.tmx", "words.tsv", "more.en-AU", "more.liv-LV")]
    for path, side in zip(files[2:], zip(*pairs[30:], strict=True), strict=True):
        path.write_text("\n".join(side) + "\n", encoding="utf-8")

    result = add(tiny.folder("nllb"), "liv", tmp_path / "run", "--data", *files)
    assert "It trains en:liv, liv:en, id:liv, liv:id." in result.err and "cannot" not in result.err
    assert ["en:liv", "anchor:livonian", "57"] in [line.split()[:3] for line in result.err.splitlines()]
    held = (tmp_path / "run/inputs/valid-2.jsonl").read_text(encoding="utf-8").splitlines()
    assert [row["liv-dia"] for row in map(json.loads, held)] == ["east"]
    assert "empty side" not in result.err


def test_regions_that_share_rows_stay_apart_and_are_scored_on_plain_codes(tmp_path):
    data = table(tmp_path / "train.tsv", **{"pt-BR": "en", "pt-PT": "de", "liv": "cs"})
    valid = table(tmp_path / "valid.tsv", 2, "valid", pt="en", liv="cs")
    result = add(tiny.folder("nllb"), "liv", tmp_path / "run", "--data", data, "--valid", valid)
    assert "It trains pt-BR:liv, liv:pt-BR, pt-PT:liv, liv:pt-PT." in result.err
    assert "pt:liv" in result.out and "liv:pt" in result.out


def test_a_model_that_lies_elsewhere_serves_the_start_the_resume_and_the_ending(livonian, tmp_path):
    gone, data = tmp_path / "gone", livonian[0].parent / "memory.tsv"
    arguments = [gone, "liv", tmp_path / "run", "--data", data, "--model", f"{gone}={tiny.folder('nllb')}"]
    add(*arguments, "--stop-after", 1)
    assert "The old directions are unchanged" in add(*arguments).out


def test_the_result_serves_the_anchors_languages_as_before(livonian):
    run, _ = livonian
    stored = load_file(Run(run).best() / "weights.safetensors")
    assert stored and not [name for name in stored if name.startswith("anchor.")]
    ours, stock = (
        api.load(path).translate(lines("fr", 3), "fr", "de") for path in (run, tiny.folder("nllb"))
    )
    assert ours == stock


def test_held_out_rows_are_real_pairs_and_are_not_trained_on(livonian):
    run, result = livonian
    held = [
        json.loads(line) for line in (run / "inputs/valid.jsonl").read_text(encoding="utf-8").splitlines()
    ]
    assert len(held) == 2
    assert {(row["en"], row["liv"]) for row in held} <= set(zip(lines("en"), lines("cs"), strict=True))
    assert ["en:liv", "anchor:livonian", "38"] in [line.split()[:3] for line in result.err.splitlines()]


def test_a_stopped_command_resumes_to_the_same_weights(livonian, tmp_path):
    whole, _ = livonian
    arguments = [
        tiny.folder("nllb"),
        "liv",
        tmp_path / "run",
        "--like",
        "et",
        "--data",
        whole.parent / "memory.tsv",
    ]
    stopped = add(*arguments, "--stop-after", 1)
    assert stopped.out == ""
    assert "To go on: the same command again" in stopped.err
    add(*arguments)
    first, second = (Run(run).checkpoint(3) / "weights.safetensors" for run in (whole, tmp_path / "run"))
    assert first.read_bytes() == second.read_bytes()


def test_other_data_for_a_started_run_is_refused_and_its_inputs_stay(livonian, tmp_path):
    run, _ = livonian
    before = {path: path.read_bytes() for path in (run / "inputs").iterdir()}
    data = table(tmp_path / "memory.tsv", 60, English="en", Livonian="cs")
    assert (
        "data.train.0" in add(tiny.folder("nllb"), "liv", run, "--like", "et", "--data", data, status=2).err
    )
    assert {path: path.read_bytes() for path in (run / "inputs").iterdir()} == before


def test_a_run_takes_a_further_language_and_the_two_translate_into_each_other(livonian, tmp_path):
    first, _ = livonian
    data = table(tmp_path / "voro.tsv", vro="fr", en="en")
    result = add(first, "vro", tmp_path / "run", "--data", data, "--method", "new")
    assert list(spec_of(tmp_path / "run")["models"]) == ["anchor", "livonian", "võro"]
    assert "The old directions are unchanged" in result.out
    before, after = (api.load(run) for run in (first, tmp_path / "run"))
    assert after.translate(lines("en", 2), "en", "liv") == before.translate(lines("en", 2), "en", "liv")
    assert len(after.translate(lines("cs", 2), "liv", "vro")) == 2
    refused = add(first, "vro", tmp_path / "other", "--data", data, "--method", "lora", status=2)
    assert "--method derive" in refused.err


def test_t5_says_what_it_cannot_serve_and_teaches_what_has_no_data(tmp_path):
    files = [tmp_path / name for name in ("train.en", "train.cs", "more.cs")]
    for path, text in zip(files, [lines("en", 20), lines("cs", 20), lines("cs", 8, "test")], strict=True):
        path.write_text("\n".join(text) + "\n", encoding="utf-8")
    result = add("google-t5/t5-small", "Czech", tmp_path / "run", "--data", *files, "--teach", "de")
    assert "It cannot train cs:en: the model does not write English." in result.err
    trained = [corpus["directions"] for corpus in spec_of(tmp_path / "run")["data"]["train"]]
    assert trained == [["en:cs"], ["cs:cs"], ["cs:de"]]
    old = [
        line.split()
        for line in result.out.splitlines()
        if line.split()[:1] in (["en:de"], ["en:fr"], ["en:ro"])
    ]
    assert old == [[direction, "1", "1"] for direction in ("en:de", "en:fr", "en:ro")]


@pytest.mark.parametrize(("family", "method"), [("nllb", "finetune"), ("nllb", "lora"), ("llama", None)])
def test_fine_tuning_says_that_it_changes_the_old_languages(tmp_path, family, method):
    data = table(tmp_path / "train.tsv", en="en", liv="cs", vro="fr")
    valid = table(tmp_path / "valid.tsv", 2, "valid", en="en", liv="cs")
    chosen = ["--method", method] if method else ["--languages", "en,liv"]
    result = add(tiny.folder(family), "liv", tmp_path / "run", "--data", data, "--valid", valid, *chosen)
    assert "Fine-tuning changes" in result.err and "its old directions have changed" in result.out
    assert routes(tmp_path / "run") == {"anchor:anchor"}
    assert not (tmp_path / "run/inputs/valid.jsonl").exists()
    assert "vro" not in json.dumps(spec_of(tmp_path / "run"))
    if method == "lora":
        couple("export", tmp_path / "run", "--output", tmp_path / "tuned", "--format", "transformers")
        further = add(tmp_path / "tuned", "vro", tmp_path / "further", "--data", data)
        assert "It trains en:vro, vro:en, liv:vro, vro:liv." in further.err


@pytest.mark.parametrize(
    ("family", "language", "columns", "more", "message"),
    [
        ("nllb", "liv", {"en": "en", "vro": "cs"}, [], "holds en, vro"),
        ("nllb", "cs", {"en": "en", "cs": "cs"}, [], "has this direction already"),
        ("nllb", "pt-BR", {"en": "en", "pt-PT": "cs"}, [], "holds en, pt-PT"),
        ("nllb", "liv", {"en": "en", "liv": "cs"}, ["--valid", SAMPLES / "valid.en"], "--valid has no pairs"),
        ("nllb", "no", {"en": "en", "nb": "cs"}, [], "has this direction already"),
        ("nllb", "liv", {"vro": "en", "liv": "cs"}, [], "does not read Võro"),
        ("nllb", "liv", {"en": "en", "liv": "cs", "count": 5}, [], "give --valid"),
        ("nllb", "liv", {"en": "en", "liv": "cs"}, ["--teach", "vro"], "cannot teach"),
        ("nllb", "liv", {"en": "en", "liv": "cs"}, ["--set", "data.clean.overlap=false"], "give --valid"),
        ("gpt2", "liv", {"en": "en", "liv": "cs"}, ["--method", "derive"], "--method lora"),
    ],
)
def test_what_cannot_work_is_refused_and_leaves_nothing(tmp_path, family, language, columns, more, message):
    data = table(tmp_path / "data.tsv", **columns)
    assert (
        message in add(tiny.folder(family), language, tmp_path / "run", "--data", data, *more, status=2).err
    )
    assert not (tmp_path / "run").exists()


@pytest.mark.skipif(find_spec("MeCab") is not None, reason="the Japanese tokenizer is installed")
def test_a_tokenizer_that_the_closing_scores_need_is_named_before_training(tmp_path):
    data = table(tmp_path / "a.tsv", en="en", ja="cs")
    assert "sacrebleu[ja]" in add(tiny.folder("t5"), "ja", tmp_path / "run", "--data", data, status=2).err
    assert not (tmp_path / "run").exists()
