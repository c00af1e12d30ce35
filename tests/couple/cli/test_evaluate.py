import json
import re
import shutil
from pathlib import Path

import pytest

import couple as api
from benchmarks.forks import Forks
from couple.evaluation.recorded import recorded_scores
from couple.runs.artifact import Artifact
from couple.runs.run import Run
from couple.translate.engine import TorchEngine
from tests.commands import SAMPLES, couple
from tests.sacre import sacrebleu, sacrebleu_text

pytestmark = pytest.mark.slow

ROWS = 30
TEXT = {
    language: (SAMPLES / f"test.{language}").read_text(encoding="utf-8").splitlines()[:ROWS]
    for language in ("cs", "de", "en")
}


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def evaluate(*arguments):
    return json.loads(couple("evaluate", *arguments, "--json").out)


def lines_of(result):
    return Path(result["translations"]).read_text(encoding="utf-8").splitlines()


@pytest.fixture
def run(sample_run, tmp_path):
    return shutil.copytree(sample_run, tmp_path / "run", ignore=shutil.ignore_patterns("evaluations"))


@pytest.fixture
def files(tmp_path):
    return [write(tmp_path / f"test.{language}", TEXT[language]) for language in ("cs", "de")]


@pytest.fixture
def decoded(monkeypatch):
    """Grows by one for each sentence that is decoded."""
    sentences, generate = [], TorchEngine.generate

    def counting(self, framing, sources, caps, beams):
        sentences.extend(sources)
        return generate(self, framing, sources, caps, beams)

    monkeypatch.setattr(TorchEngine, "generate", counting)
    return sentences


def another_checkpoint(run):
    return next(path for path in sorted(run.glob("checkpoints/step-*")) if path != Run(run).best())


def test_scores_intervals_and_signatures_are_those_of_the_sacrebleu_command(run, files):
    report = evaluate(run, *files)
    assert list(report["directions"]) == ["cs:de", "de:cs"]
    result = report["directions"]["cs:de"]
    assert lines_of(result) == api.load(run).translate(TEXT["cs"], source="cs", target="de")
    confident = sacrebleu(result["translations"], files[1], "--confidence")
    for metric, own, copied in zip(("bleu", "chrf++"), confident, sacrebleu(*files), strict=True):
        assert result[metric] == pytest.approx(own["score"], abs=1e-5)
        assert result["intervals"][metric] == pytest.approx(float(own["confidence_var"]), abs=1e-4)
        assert result["copy_baseline"][metric] == pytest.approx(copied["score"], abs=1e-5)
        assert report["signatures"][metric] == copied["signature"]
    assert (result["status"], result["route"], result["rows"]) == ("zero-shot", "czech:anchor", ROWS)


def test_the_table_shows_the_figures_in_80_columns(run, files, tmp_path):
    command = [run, *files, write(tmp_path / "test.en", TEXT["en"]), "--directions", "cs:*", "--beams", 1]
    table, report = couple("evaluate", *command).out, evaluate(*command)
    for direction, status in (("cs:de", "zero-shot"), ("cs:en", "trained")):
        result = report["directions"][direction]
        row = re.search(rf"^ +{direction} +{status} .*", table, re.M)[0]
        assert f"{result['chrf++']:.1f} ± {result['intervals']['chrf++']:.1f}" in row
        assert len(row) <= 80
    assert all(signature in table for signature in report["signatures"].values())


def test_copies_and_the_wrong_language_are_counted(run, files, monkeypatch):
    def translated(self, *_):
        return TEXT["cs"][:6] + [f"A {line}" for line in TEXT["cs"][6:9]] + TEXT["de"][9:]

    monkeypatch.setattr("couple.evaluation.references.References.translated", translated)
    result = evaluate(run, *files, "--directions", "cs:de")["directions"]["cs:de"]
    assert (result["copies"], result["wrong_language"]) == (6 / ROWS, 9 / ROWS)


def test_against_is_sacrebleus_paired_bootstrap(run, files):
    other = another_checkpoint(run)
    command = [run, *files, "--directions", "cs:de", "--against", other]
    result = evaluate(*command)["directions"]["cs:de"]
    rival = result["against"]
    assert lines_of(rival) == api.load(other).translate(TEXT["cs"], "cs", "de") != lines_of(result)
    theirs = sacrebleu_text(
        [rival["translations"], result["translations"]], files[1], "--paired-bs", "-f", "text"
    )
    p_values = [float(value) for value in re.findall(r"\(p = ([\d.]+)\)", theirs)]
    assert list(rival["p_values"].values()) == pytest.approx(p_values, abs=1e-4)
    assert f"{rival['bleu']:.6f}" in theirs
    table = couple("evaluate", *command).out
    assert f"{result['bleu'] - rival['bleu']:+.1f}  {rival['p_values']['bleu']:.3f}" in table


def test_several_runs_share_a_table_and_a_column_splits_the_scores(run, tmp_path, monkeypatch):
    rows = [
        ("Eva má 2 psy.", "Eva hat 2 Hunde.", "home"),
        ("Petr jede do Brna.", "Petr fährt nach Brünn.", "travel"),
        ("Jan a Eva mají 3 kočky.", "Jan und Eva haben 3 Katzen.", "home"),
    ]
    others = [shutil.copytree(another_checkpoint(run), tmp_path / name) for name in ("old", "older")]
    # In the order in which they translate: the others, then the run.
    outputs = [
        [german for _, german, _ in rows],
        ["Hund", "Hund", "Hund"],
        ["Eva hat Hunde.", "Er fährt und fährt und fährt und fährt.", "Jan hat 3 Katzen."],
    ]
    given = iter(outputs * 2)
    monkeypatch.setattr("couple.evaluation.references.References.translated", lambda *_: next(given))
    monkeypatch.setattr("couple.evaluation.cache.CachedTranslator._read", lambda *_: None)
    path = write(tmp_path / "test.tsv", ["cs\tde\tField", *map("\t".join, rows)])

    report = api.evaluate(run, path, directions="cs:de", against=others, by="field")
    result = report["directions"]["cs:de"]
    counts = [result[key] for key in ("names", "numbers", "loops")]
    assert counts == [{"kept": 2, "total": 4}, {"kept": 1, "total": 2}, 1]
    assert [result["others"][str(other)]["names"]["kept"] for other in others] == [4, 0]
    assert result["against"] == result["others"][report["against"]] == result["others"][str(others[0])]
    assert [(name, part["rows"], part["loops"]) for name, part in result["by"].items()] == [
        ("home", 2, 0),
        ("travel", 1, 1),
    ]
    home = write(tmp_path / "home", outputs[2][::2]), write(tmp_path / "answers", outputs[0][::2])
    assert result["by"]["home"]["chrf++"] == pytest.approx(sacrebleu(*home)[1]["score"], abs=1e-5)
    [recorded] = recorded_scores(Artifact.named(run))
    assert [recorded.names, recorded.numbers, recorded.loops] == counts

    monkeypatch.chdir(tmp_path)
    shown = couple(
        "evaluate", run, path, "--directions=cs:de", "--against=old", "--against=older", "--by=field"
    )
    assert re.search(r"cs:de +zero-shot .* 50% of 4 +50% of 2 +1$", shown.out, re.M)
    assert re.search(r"^ +old +100.0 .* 100% +100% +0\n +older .* 0% +0% +0$", shown.out, re.M)
    assert re.search(r"cs:de +travel +1 .* 0% of 1 +- +1$", shown.out, re.M)
    assert "not read" not in shown.err


def test_pivot_is_two_passes(run, files):
    translator = api.load(run)
    twice = translator.translate(translator.translate(TEXT["cs"], "cs", "en"), "en", "de")
    result = evaluate(run, *files, "--directions", "cs:de", "--pivot", "English")["directions"]["cs:de"]
    assert lines_of(result["pivot"]) == twice != lines_of(result)
    assert "--pivot has no effect" in couple("evaluate", run, *files, "--directions=cs:de", "--pivot=de").err


def test_kept_translations_are_served_again_but_never_stale(run, files, decoded, tmp_path):
    def decodes(*arguments, run=run, beams=1):
        decoded.clear()
        result = evaluate(run, *files, "--directions", "cs:de", "--beams", beams, *arguments)
        return bool(decoded), result["directions"]["cs:de"]

    again, first = decodes()
    assert again
    assert decodes() == (False, first)
    assert decodes(beams=2)[0]
    assert decodes("--no-split")[0]
    assert decodes(run=another_checkpoint(run))[0]

    write(Path(first["translations"]), TEXT["de"])
    assert decodes() == (True, first)
    [edited] = (run / "evaluations").glob("*.edited-*.txt")
    assert edited.read_text(encoding="utf-8").splitlines() == TEXT["de"]

    write(files[1], TEXT["de"][::-1])
    again, result = decodes()
    assert not again
    assert result["bleu"] < first["bleu"] / 2
    write(files[0], TEXT["cs"][::-1])
    again, result = decodes()
    assert again
    assert result["bleu"] == pytest.approx(first["bleu"])

    assert not decodes(run=run.rename(tmp_path / "moved"))[0]


def test_warnings_are_said_again_with_kept_translations(run, tmp_path, decoded):
    path = write(
        tmp_path / "test.tsv", ["cs\tde", f"{TEXT['cs'][0]} ɮ\t{TEXT['de'][0]}", f"{TEXT['cs'][1]}\t"]
    )
    for is_first in (True, False):
        decoded.clear()
        warnings = couple("evaluate", run, path, "--directions", "cs:de").err
        assert "does not know (1): ɮ" in warnings
        assert "lack one side are not scored (1)" in warnings
        assert bool(decoded) == is_first


def test_recorded_scores_are_those_of_the_present_weights(run, files):
    assert recorded_scores(Artifact.named(run)) == []
    result = evaluate(run, *files, "--directions", "cs:de", "--beams", 1)["directions"]["cs:de"]
    (recorded,) = recorded_scores(Artifact.named(run))
    assert (recorded.direction, recorded.bleu, recorded.chrf) == ("cs:de", result["bleu"], result["chrf++"])
    assert recorded.signatures == result["signatures"]
    assert recorded.signatures["bleu"] in (run / "report.html").read_text(encoding="utf-8")
    assert recorded_scores(Artifact.named(Run(run).best())) == [recorded]
    assert recorded_scores(Artifact.named(another_checkpoint(run))) == []
    shutil.rmtree(Run(run).best())
    assert recorded_scores(Artifact.named(run)) == []


def test_an_export_scores_as_its_run_and_stays_as_it_is(run, files, tmp_path):
    pack = tmp_path / "pack"
    couple("export", run, "--output", pack, "--format", "pack")
    before = sorted(pack.rglob("*"))
    options = ["--directions", "cs:de", "--beams", 1, "--cache", tmp_path / "cache"]
    own, packed = (evaluate(one, *files, *options)["directions"]["cs:de"] for one in (run, pack))
    assert lines_of(packed) == lines_of(own)
    assert Path(packed["translations"]).parent == tmp_path / "cache" / "evaluations"
    assert sorted(pack.rglob("*")) == before


def test_a_run_that_cannot_be_written_to_is_still_scored(run, files):
    (run / "evaluations").write_text("in the way")
    result = couple("evaluate", run, *files, "--beams", 1)
    assert "de:cs" in result.out
    assert result.err.count("the translations are not kept") == 1


def test_every_corpus_format_gives_the_same_score(run, files, tmp_path):
    pairs = list(zip(TEXT["cs"], TEXT["de"], strict=True))
    unit = '<tu><tuv xml:lang="cs"><seg>{}</seg></tuv><tuv xml:lang="de"><seg>{}</seg></tuv></tu>'
    tmx = ['<tmx version="1.4"><body>', *(unit.format(*pair) for pair in pairs), "</body></tmx>"]
    expected = evaluate(run, *files, "--directions", "cs:de", "--beams", 1)
    for arguments in (
        [write(tmp_path / "a.tmx", tmx)],
        [write(tmp_path / "a.jsonl", [json.dumps({"cs": cs, "de": de}) for cs, de in pairs])],
        [write(tmp_path / "a.tsv", map("\t".join, pairs)), "--languages", "cs,de"],
        [write(tmp_path / "a.csv", ["x,y", *map(",".join, pairs)]), "--columns", "x=cs,y=de"],
        [f"cs={write(tmp_path / 'source', TEXT['cs'])}", f"German={write(tmp_path / 'target', TEXT['de'])}"],
    ):
        assert evaluate(run, *arguments, "--directions", "cs:de", "--beams", 1) == expected


def test_a_direction_that_no_model_serves_is_left_out_unless_named(run, files, tmp_path):
    command = ["evaluate", run, files[0], write(tmp_path / "test.fi", TEXT["en"])]
    assert 'No model writes "fi"' in couple(*command, status=2).err
    result = couple(*command, files[1], "--directions", "cs:*", "--beams", 1, "--json")
    assert list(json.loads(result.out)["directions"]) == ["cs:de"]
    assert "cannot translate cs:fi" in result.err
    assert 'No model writes "fi"' in couple(*command, files[1], "--directions", "cs:de,cs:fi", status=2).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--directions", "cs:fr"], "nothing to score for cs:fr: test.cs + test.de holds cs, de"),
        (["--directions", "cs-de"], "joined by a colon"),
        (["--pivot", "fi"], "cannot translate cs:fi"),
        (["--against", "/absent/run"], "/absent/run does not exist"),
        (["--route", "czeck:anchor"], "czech"),
        (["--model", "anchor=elsewhere"], "no pretrained model"),
        (["--by", "domain"], "test.cs + test.de has no values for 'domain'"),
        (["absent.tmx"], "absent.tmx does not exist"),
    ],
)
def test_a_mistake_is_named_before_any_decoding(run, files, decoded, arguments, message):
    assert message in couple("evaluate", run, *files, *arguments, status=2).err
    assert not decoded


def test_two_processes_give_the_score_of_one(run, tmp_path):
    # 16 beams leave 32 rows for a batch, so each process gets some of the 100.
    arguments = [run, SAMPLES / "test.cs", SAMPLES / "test.de", "--beams", "16"]
    with Forks(["evaluate", *arguments, "--json"], 2, tmp_path / "log") as forks:
        forks.finish()
    said = forks.log.read_text(encoding="utf-8")
    assert said.count("cs:de: translating") == 1
    shutil.rmtree(run / "evaluations")
    assert json.loads(re.search(r"(?ms)^\{$.*^\}$", said)[0]) == evaluate(*arguments)
