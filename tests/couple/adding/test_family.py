"""Several languages in one model. The sample's Czech, French and German play Võro, Livonian and Votic."""

import json
import signal
from functools import partial
from itertools import combinations, cycle, permutations
from pathlib import Path

import pytest
import torch
from sacrebleu import CHRF
from safetensors.torch import load_file

import couple as api
from benchmarks.forks import Forks
from couple.adding.options import Addition, Effort
from couple.adding.plan import write_spec
from couple.api.arguments import as_corpora, as_languages
from couple.prepare.corpora import open_store
from couple.progress import reporting_to
from couple.runs.artifact import Artifact
from couple.runs.run import Run
from couple.spec.loading import load_spec
from langbins.directions import Direction
from tests import systems, tiny
from tests.commands import events
from tests.couple.adding.additions import SHORT, add, lines, routes, spec_of, table
from tests.couple.adding.test_rounds import kill_at

pytestmark = pytest.mark.slow

COLUMNS = {"en": "en", "vro": "cs", "liv": "fr", "vot": "de"}
FAMILY = "vro,liv,vot"
BETWEEN = [f"{source}:{target}" for source, target in permutations(FAMILY.split(","), 2)]


@pytest.fixture(scope="module", autouse=True)
def _short_endings():
    """A random model writes up to its length cap, which makes beam search and mending slow."""
    from couple.evaluation.evaluate import EvaluateOptions
    from couple.translate.translator import Decoding

    with pytest.MonkeyPatch.context() as patch:
        greedy = partial(EvaluateOptions, decoding=Decoding(beams=1, mend=False))
        patch.setattr("couple.adding.result.EvaluateOptions", greedy)
        patch.setattr("couple.adding.result._SENTENCES", 1)
        yield


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    folder = tmp_path_factory.mktemp("family")
    data = table(folder / "finnic.tsv", **COLUMNS)
    return folder / "run", data, add(tiny.folder("t5"), FAMILY, folder / "run", "--data", data)


def planned(run, model, languages, *data, **options):
    """The specs of an addition's rounds, without training them."""
    corpora = {key: as_corpora(options.pop(key, ()), None, None, None) for key in ("valid", "dictionaries")}
    corpora["monolingual"] = [as_corpora(one, None, None, None)[0] for one in options.pop("monolingual", ())]
    artifact = Artifact.named(str(tiny.folder(model) if model in tiny.FAMILIES else model))
    data = as_corpora(data, None, None, None)
    addition = Addition(artifact, as_languages(languages), data, **corpora, **options)
    return [load_spec(each.spec) for each in write_spec(addition, Run(run), open_store(None))]


def trained(spec):
    return sorted(direction for corpus in spec.data.train for direction in corpus.directions)


def trained_texts(prepared):
    return {
        part.table.columns[code][row]
        for bin_ in prepared.bins
        for part in bin_.slices
        for code in bin_.direction
        for row in part.rows
    }


def weights(run, model=""):
    tensors = load_file(Run(run).checkpoint(max(Run(run).steps())) / "weights.safetensors")
    return {name: tensor.numpy().tobytes() for name, tensor in tensors.items() if name.startswith(model)}


@pytest.mark.parametrize(
    "given", ["jv,su,mad", " JV, Sun ,mad,jav,", "jv su mad", ["Javanese", "su,MAD", "jav_Latn"]]
)
def test_a_list_is_read_as_people_type_it(given):
    assert as_languages(given) == ["jv", "su", "mad"]


def test_one_model_learns_them_all_and_the_ending_names_each(family, tmp_path):
    run, _, result = family
    assert spec_of(run)["models"]["family"]["languages"] == ["vro", "liv", "vot"]
    assert routes(run) == {"anchor:family", "family:family"}
    assert list(events(run, "validation")[0]["directions"]) == ["en:vro", "en:liv", "en:vot", *BETWEEN]
    assert "It cannot train vro:en, liv:en, vot:en: the model does not write English." in result.err
    assert "no trained direction uses" not in result.err
    names = "Võro (vro)", "Livonian (liv)", "Votic (vot)"
    assert f"The run reads and writes {', '.join(names)}. The old directions are unchanged" in result.out
    assert [line.split()[2] for line in result.out.splitlines() if line.strip().startswith(names)] == [
        "2"
    ] * 3
    card = (api.export(run, tmp_path / "pack") / "README.md").read_text(encoding="utf-8")
    assert all(name in card for name in names) and card.count("| finnic.tsv |") == 1


def test_a_kill_resumes_to_the_same_weights_and_two_processes_follow_the_same_losses(family, tmp_path):
    def started(run, processes=1, prelude=None, languages=(FAMILY,)):
        command = ["add-language", tiny.folder("t5"), "--language", *languages, "--data", family[1]]
        settings = [*SHORT, "--set=training.save_steps=1", "--set=training.log_steps=1", "--stop-after", 2]
        with Forks(
            [*command, "--output", tmp_path / run, *settings], processes, tmp_path / "log", prelude
        ) as own:
            return own.statuses()

    assert started("whole") == [0] and started("two", 2) == [0, 0]
    assert started("killed", prelude=partial(kill_at, "couple.runs.checkpoint", "write", 2)) == [
        -signal.SIGKILL
    ]
    assert started("killed", languages=["Votic,", "VRO,", "liv"]) == [0]
    assert events(tmp_path / "killed", "resume") and weights(tmp_path / "killed") == weights(
        tmp_path / "whole"
    )
    one, two = ([event["loss"] for event in events(tmp_path / run)] for run in ("whole", "two"))
    assert len(one) == 2 and two == pytest.approx(one, rel=1e-4)


def test_a_model_that_can_trains_both_ways_and_keeps_a_language_that_it_has(tmp_path):
    data = table(tmp_path / "data.tsv", en="en", vro="cs", liv="fr", de="de")
    [spec] = planned(tmp_path / "run", "nllb", "vro,liv,de", data)
    assert spec.models["family"].languages == ["vro", "liv"]
    assert trained(spec) == sorted(
        f"{a}:{b}" for a, b in permutations(["en", "vro", "liv", "de"], 2) if {a, b} != {"en", "de"}
    )


@pytest.mark.parametrize("files", ["one", "by pair", "--valid"])
def test_no_direction_trains_on_a_held_out_row(tmp_path, files):
    groups = list(combinations(COLUMNS, 2)) if files == "by pair" else [COLUMNS]
    data = [
        table(tmp_path / f"{index}.tsv", 100, **{code: COLUMNS[code] for code in group})
        for index, group in enumerate(groups)
    ]
    valid = [table(tmp_path / "valid.tsv", 5, en="en", vro="cs")] * (files == "--valid")
    [spec] = planned(tmp_path / "run", "t5", FAMILY, *data, valid=valid, settings=["data.clean.mends=null"])
    prepared = systems.prepared(spec.as_json(given_only=True))
    held = {text for each in prepared.validation for text in (*each.sources, *each.targets)}
    rows = [
        set(row)
        for row in zip(*(lines(code, 100) for code in COLUMNS.values()), strict=True)
        if held & set(row)
    ]
    texts = trained_texts(prepared)
    assert 4 <= len(rows) <= 6 and texts.isdisjoint(set().union(*rows)) and len(texts) > 350


def test_the_length_grows_with_the_languages_and_not_with_the_directions(tmp_path):
    def plan(count, effort=Effort.normal):
        codes = [f"qa{letter}" for letter in "abcdefgh"[:count]]
        data = table(tmp_path / f"{count}.tsv", 100, en="en", **dict.fromkeys(codes, "cs"))
        options = {"settings": ["data.clean.mends=null"], "effort": effort}
        return planned(tmp_path / f"{count}-{effort}", "t5", codes, data, **options)[0]

    two, eight = plan(2), plan(8)
    assert eight.training.steps == pytest.approx(4 * two.training.steps, rel=0.05)
    assert plan(8, Effort.quick).training.steps == pytest.approx(eight.training.steps / 3, rel=0.05)
    outer, between = (len(corpus.directions) * corpus.weight for corpus in eight.data.train)
    assert between / (outer + between) == pytest.approx(1 / 3, abs=0.01)


def test_dictionaries_and_monolingual_text_go_to_their_own_language(tmp_path):
    data, words = table(tmp_path / "data.tsv", 200, **COLUMNS), tmp_path / "words.tsv"
    entries = zip(lines("fr", 30, "test"), lines("en", 30, "test"), strict=True)
    words.write_text("".join(f"{own.split()[1]}\t{other.split()[1]}\n" for own, other in entries), "utf-8")
    news = tmp_path / "news.txt"
    news.write_text("\n".join(lines("de", 6, "test")), encoding="utf-8")
    with pytest.raises(api.InputError, match=r"which of vro, liv, vot news\.txt holds.*--monolingual vro="):
        planned(tmp_path / "run", "t5", FAMILY, data, monolingual=[news])

    options = {"dictionaries": [words], "monolingual": [f"vot={news}"]}
    back, mixed, last = planned(tmp_path / "run", "t5", FAMILY, data, **options)
    assert back.data.directions == ["vot:en"] and [each.path for each in back.data.train] == [
        str(data),
        str(words),
    ]
    assert [each.directions for each in mixed.data.train[2:]] == [["en:liv"], ["en:vot"]]
    assert mixed.data.train[2].languages == ["liv", "en"] and last.data.train == mixed.data.train[:3]


@pytest.mark.parametrize(
    ("model", "languages", "message"),
    [
        ("t5", "vro,izh", 'no translations to or from "izh"'),
        ("run", "vro,izh", "--language izh --like vro"),
    ],
)
def test_a_language_that_would_be_left_out_is_refused(family, tmp_path, model, languages, message):
    with pytest.raises(api.InputError, match=message):
        planned(tmp_path / "run", family[0] if model == "run" else model, languages, family[1])


@pytest.mark.parametrize("languages", ["liv", FAMILY])
def test_improving_keeps_every_direction_though_the_same_file_is_given_again(family, tmp_path, languages):
    run, data, _ = family
    [spec] = planned(tmp_path / "run", run, languages, data, effort=Effort.quick)
    old = Run(run).spec()
    assert list(spec.models) == ["anchor", "family"] and spec.data.clean.overlap == "rows"
    now, before = (
        {one: each.weight for each in own.data.train for one in each.directions} for own in (spec, old)
    )
    assert trained(spec) == trained(old) and now == pytest.approx(before, abs=0.03)
    assert (tmp_path / "run/inputs/valid.jsonl").read_bytes() == (run / "inputs/valid.jsonl").read_bytes()


def test_the_way_back_keeps_the_held_out_rows_and_says_how_to_improve_the_way_there(family, tmp_path, capsys):
    run, data, _ = family
    with reporting_to(None, aloud=True):
        [spec] = planned(tmp_path / "run", run, "en", data)
    assert trained(spec) == ["liv:en", "vot:en", "vro:en"]
    assert (tmp_path / "run/inputs/valid.jsonl").read_bytes() == (run / "inputs/valid.jsonl").read_bytes()
    assert "give its added language as --language" in " ".join(capsys.readouterr().err.split())


def test_a_further_language_leaves_the_family_as_it_was(family, tmp_path):
    first, run = family[0], tmp_path / "run"
    data = table(tmp_path / "izh.tsv", en="en", izh="cs")
    result = add(first, "izh", run, "--like", "vro", "--data", data)
    assert 'It starts from "family"' in result.err and "no effect" not in result.err
    assert "The old directions are unchanged" in result.out and "en:vro" in result.out
    best = load_file(Artifact.named(first).folder / "weights.safetensors")
    assert weights(run, "family.") == {name: tensor.numpy().tobytes() for name, tensor in best.items()}
    outputs = [api.load(each).translate(lines("cs", 1), "vro", "liv", beams=1) for each in (first, run)]
    assert outputs[0] == outputs[1]
    # The family has not learned from the rows that validate its relative.
    held = (
        [json.loads(row)["en"] for row in (each / "inputs/valid.jsonl").read_bytes().splitlines()]
        for each in (first, run)
    )
    assert next(held) == next(held)


@pytest.mark.parametrize("earlier", ["family", "livonian"])
def test_like_starts_as_the_relative_would_translate(request, tmp_path, earlier):
    first, like = request.getfixturevalue(earlier)[0], {"family": "vro", "livonian": "liv"}[earlier]
    data = table(tmp_path / "izh.tsv", en="en", izh="cs")
    data.write_text(data.read_text(encoding="utf-8").replace("á", "ä"), encoding="utf-8")
    [spec] = planned(tmp_path / "run", first, "izh", data, like=like, effort=Effort.quick)
    system = systems.prepared(spec.as_json(given_only=True)).system
    source, target = lines("en", 1), system.models[earlier].tokenizer.tokenize(lines("cs", 1)[0])

    def states(language):
        direction = Direction("en", language)
        framing = system.router.framing(direction, route := system.router.route_for(direction))
        ids = (
            framing.encoder.source.encode(source)[0],
            framing.decoder.tokenizer.convert_tokens_to_ids(target),
        )
        example = systems.Example(
            framing.source.around(ids[0]), framing.target.around(ids[1]), len(framing.target.prefix)
        )
        batch = system.batch(route, [example])
        return system.models[route.decoder].writer.states(
            batch, system.memory(route, batch.source, batch.mask)
        )

    assert torch.equal(states("izh"), states(like))
    ours, theirs = (system.models[name].tokenizer.get_vocab().keys() for name in ("ingrian", earlier))
    assert any("ä" in piece and len(piece) > 1 for piece in ours - theirs)
    assert all(token.startswith("<") for token in theirs - ours)


def test_training_and_the_closing_scores_show_each_variety(tmp_path):
    def written(name, count, split):
        rows = zip(lines("en", count, split), lines("cs", count, split), cycle(["east", "west", "east", ""]))
        (tmp_path / name).write_text("\n".join(map("\t".join, [("en", "liv", "liv-dia"), *rows])), "utf-8")
        return tmp_path / name

    run, data = (
        tmp_path / "run",
        ["--data", written("a.tsv", 20, "train"), "--valid", written("b.tsv", 4, "valid")],
    )
    result = add(tiny.folder("t5"), "liv", run, *data, "--set=training.valid_rows=4")
    assert ["en:liv", "liv", "east", "10"] in [line.split() for line in result.err.splitlines()]
    assert ["en:liv", "liv", "west", "1"] in [line.split()[:4] for line in result.out.splitlines()]
    assert "en:liv, liv (none): " in result.err
    scores = api.evaluate(run, data[-1], beams=1)["directions"]["en:liv"]
    outputs = Path(scores["translations"]).read_text(encoding="utf-8").splitlines()
    east = CHRF(word_order=2).corpus_score(outputs[::2], [lines("cs", 4, "valid")[::2]]).score
    assert {name: own["rows"] for name, own in scores["varieties"].items()} == {
        "liv (none)": 1,
        "liv east": 2,
        "liv west": 1,
    }
    assert scores["varieties"]["liv east"]["chrf++"] == pytest.approx(east, abs=0.05) != scores["chrf++"]
