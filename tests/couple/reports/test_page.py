import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from couple.audit.findings import Audit, DropFacts, Sample
from couple.evaluation.recorded import recorded_scores
from couple.reports.matrix import tested as matrices_of
from couple.runs.artifact import Artifact
from couple.runs.run import Run
from tests.browser import PHONE
from tests.commands import SAMPLES, couple, events
from tests.reports import (
    LANGUAGES,
    many_languages,
    model,
    page_of,
    short_spec,
    step_event,
    validation_event,
    words,
    write_run,
)

AWKWARD = '</td><script>x</script><img src="a.png"> &lt; {{ 7*7 }} [red]\x1b[31m\u202eabc'
AS_SHOWN = r'</td><script>x</script><img src="a.png"> &lt; {{ 7*7 }} [red]\x1b[31m\u202eabc'


def reported(run):
    couple("report", run)
    return page_of(run)


def matrices(page):
    """Each as its cells by direction."""
    found = []
    for header, *rows in (table.findall(".//tr") for table in page.find_class("matrix")):
        cells = (
            (f"{row[0].text}:{target.text}", cell.text)
            for row in rows
            for target, cell in zip(header[1:], row[1:], strict=True)
        )
        found.append({direction: text for direction, text in cells if text})
    return found


@pytest.fixture(scope="module")
def evaluated(sample_run, tmp_path_factory):
    """The sample run with test scores of a trained and an untrained direction."""
    folder = tmp_path_factory.mktemp("evaluated")
    run = shutil.copytree(sample_run, folder / "run", ignore=shutil.ignore_patterns("evaluations"))
    for language in ("cs", "de", "en"):
        lines = (SAMPLES / f"test.{language}").read_bytes().splitlines(keepends=True)
        (folder / f"few.{language}").write_bytes(b"".join(lines[:8]))
    files = sorted(folder.glob("few.*"))
    scores = couple("evaluate", run, *files, "--directions", "cs:*", "--beams", 1, "--json").out
    return run, json.loads(scores)["directions"]


def test_the_page_of_a_real_run_has_its_scores_samples_and_data(evaluated):
    run, scores = evaluated
    page = reported(run)
    best = [event for event in events(run, "validation") if event["best"]][-1]["directions"]
    assert matrices(page) == [
        {direction: f"{result['chrf++']:.1f}" for direction, result in best.items()},
        *(
            {"cs:de": f"{scores['cs:de'][key]:.1f}*", "cs:en": f"{scores['cs:en'][key]:.1f}"}
            for key in ("chrf++", "bleu")
        ),
    ]
    kept = scores["cs:en"]
    beside = f"cs:en {kept['chrf++']:.1f} {kept['copy_baseline']['chrf++']:.1f} "
    assert beside in words(page.get_element_by_id("scores"))
    assert "Finished" in words(page.find(".//header"))
    assert len(page.get_element_by_id("curves").xpath("div/figure")) == 6
    assert best["cs:en"]["samples"][0]["output"] in words(page.get_element_by_id("samples"))
    assert "cs:en czech:anchor 1,500" in words(page.get_element_by_id("data"))


@pytest.mark.parametrize(
    ("scores", "verdict"),
    [
        ({"en:de": 16.4}, "The model is not usable yet: its chrF++ of 16.4 is below the 20.0"),
        ({"en:de": 16.4, "de:en": 60.0}, "en:de is not usable yet"),
        ({"en:de": 41.0, "en:fr": 1.0}, "does better than copying"),
    ],
)
def test_the_verdict_has_the_copy_baseline_and_what_was_kept(tmp_path, scores, verdict):
    page = reported(write_run(tmp_path / "run", [validation_event(1, scores)], untrained=["en:fr"]).path)
    said = words(page.get_element_by_id("verdict"))
    assert verdict in said and "Copying the input gets 20.0." in said and "Names kept 75% of" in said
    row = f"en:de {scores['en:de']} 20.0 75% of 4 50% of 2 1 of 9"
    assert row in words(page.get_element_by_id("scores"))


@pytest.mark.slow
def test_an_unfinished_run_has_true_totals_its_cause_and_a_command_that_works(tmp_path):
    spec, run = tmp_path / "spec.json", tmp_path / "my run"
    spec.write_text(json.dumps(short_spec(log_steps=5, valid_steps=6)))

    def follow(page):
        couple(*shlex.split(page.get_element_by_id("verdict").find(".//code").text)[1:])
        return page_of(run)

    couple(
        "train",
        "--coupling",
        spec,
        "--output",
        tmp_path / "logged",
        "--stop-after=3",
        "--set=training.log_steps=1",
    )
    tokens = sum(event["tokens"] for event in events(tmp_path / "logged", "step"))
    couple("train", "--coupling", spec, "--output", run, "--stop-after=3")
    said = words((page := page_of(run)).body)
    assert f"target tokens {tokens} " in said and "stopped after step 3 of 6" in said
    assert "not reached its first validation" in said
    with Run(run).claimed():
        assert "Training" in words(reported(run).find(".//header"))
    Run(run).metrics.append(step_event(5))
    assert "killed, or ended in an error. It goes on from step 3" in words(reported(run).body)
    said = words((page := follow(page)).body)
    assert "Finished" in said and "not usable yet" in said
    assert "Finished" in words(follow(page).find(".//header")) and Run(run).steps()[0] == 12


@pytest.mark.slow
def test_the_report_reads_on_a_phone(evaluated, browser):
    run, page = evaluated[0], browser.new_context(**PHONE).new_page()
    couple("report", run)
    page.goto((run / "report.html").as_uri())
    if folder := os.environ.get("COUPLE_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/report.png", full_page=True)
    width, height = PHONE["viewport"].values()
    assert page.locator("#scores h2").bounding_box()["y"] < height
    assert page.locator(".samples td").first.bounding_box()["width"] > 0.8 * width
    for selector in "html", "#coupling .card":
        assert page.locator(selector).evaluate("(box) => box.scrollWidth <= box.clientWidth")


def test_a_second_route_does_not_hide_the_first(evaluated):
    first = recorded_scores(Artifact.named(evaluated[0]))[0]
    second = first.model_copy(update={"route": "other:anchor", "chrf": 1.0})
    shown = [each.rows["cs"][0].score for each in matrices_of([first, second]) if "chrF++" in each.title]
    assert shown == [first.chrf, 1.0]


def test_users_text_stays_text_and_nothing_is_loaded(sample_run, tmp_path):
    history = [step_event(1), validation_event(1, {"en:de": 5.0}, text=AWKWARD)]
    run = write_run(tmp_path / "<i>run", history, [model("a", ["en"], origin=AWKWARD)])
    audit = Audit.model_validate_json((sample_run / "audit.json").read_bytes())
    example = Sample(corpus="c", line=1, text=AWKWARD)
    audit.drops = [DropFacts(corpus="c", direction=None, reason="r", rows=1, examples=[example])]
    audit.warnings = [AWKWARD]
    run.audit.write_text(audit.model_dump_json(), encoding="utf-8")
    page = reported(run.path)
    shown = {
        name: words(page.get_element_by_id(name)).count(AS_SHOWN) for name in ("coupling", "samples", "data")
    }
    assert shown == {"coupling": 1, "samples": 9, "data": 2}
    assert page.find(".//h1").text == "<i>run"
    assert not page.xpath("//script | //img | //link | //i | //*[@src or @href]")
    assert "url(" not in page.find(".//style").text


def test_the_coupling_shows_what_is_frozen(tmp_path):
    models = [
        model("big", LANGUAGES, bridge_layers=None, trained={}, frozen={"encoder": 615_000_000}),
        model("new", ["vro"], bridge_layers=2, trained={"cross_attention": 5, "bridges": 5}),
        model("child", ["liv"], body="new", bridge_layers=None, trained={"embeddings": 9, "adapters": 9}),
    ]
    picture = reported(write_run(tmp_path / "run", [], models).path).get_element_by_id("coupling")
    assert [words(box) for box in picture.find_class("box")] == [
        *("encoder frozen", "decoder frozen"),
        *("encoder frozen", *["2-layer bridge trained"] * 2, "decoder frozen, trains cross-attention"),
        "encoder of new frozen, trains adapters",
        *["2-layer bridge trained"] * 2,
        "decoder of new frozen, trains adapters",
    ]
    assert "0 trained, 615M frozen 20 languages" in words(picture)


def test_twenty_languages_and_a_million_steps_make_a_small_page_with_short_legends(tmp_path):
    run = write_run(tmp_path / "run", many_languages(10**6, 4000, 20), steps=10**6, untrained=["liv:vro"])
    page = reported(run.path)
    (cells,) = matrices(page)
    assert len(cells) == 380
    assert [direction for direction, text in cells.items() if "*" in text] == ["liv:vro"]
    assert max(len(legend) for legend in page.find_class("legend")) <= 8
    assert len(page.get_element_by_id("curves").xpath("details//figure")) == 20
    assert (run.path / "report.html").stat().st_size < 10**6


def test_a_run_with_gaps_and_damaged_files_still_gets_a_page(tmp_path):
    run = write_run(tmp_path / "run", [step_event(1), step_event(2, loss=None)])
    with run.metrics.path.open("a") as metrics:
        metrics.write('{"event": "step", "st')
    (run.path / "outline.json").write_text("{")
    text = words(reported(run.path).body)
    assert all(part in text for part in ("a:a 2.15", "outline.json is missing", "audit.json is missing"))


@pytest.mark.slow
def test_the_command_needs_no_torch_and_writes_where_it_is_told(tmp_path):
    run, output = write_run(tmp_path / "run", [step_event(1)]), tmp_path / "shared.html"
    command = [sys.executable, "-X", "importtime", "-m", "couple", "report", run.path, "--output", output]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=SAMPLES.parent)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "jinja2" in imported and not imported & {"torch", "transformers"}
    assert done.stdout == f"{output}\n"
    assert output.exists() and not (run.path / "report.html").exists()


def test_mistakes_are_named(tmp_path):
    run = write_run(tmp_path / "run", [step_event(1)])
    assert "is not a run" in couple("report", tmp_path, status=2).err
    assert "End it in .html" in couple("report", run.path, "--output", run.metrics.path, status=2).err
    assert "Cannot write" in couple("report", run.path, "--output", tmp_path / "no" / "a.html", status=2).err
