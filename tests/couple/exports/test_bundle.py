"""Bundles, which open without torch."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from couple import InputError, load
from couple.models.routing import Router
from couple.versions import BEYOND_BUNDLES
from langbins.directions import Direction
from tests import tiny
from tests.commands import SAMPLES, TINY, couple
from tests.shipping import card, exported, lines, run_snippet, trained

pytestmark = pytest.mark.slow

_WITHOUT_TORCH = f"""
import json, sys, urllib.request
sys.modules.update(dict.fromkeys({BEYOND_BUNDLES}))
import couple as api
from tests.commands import couple

folder, page, output = sys.argv[1:]
direction = folder, "--from", "cs", "--to", "en"
found = {{"lines": couple("translate", *direction, stdin=sys.stdin.read()).out.splitlines()}}
couple("translate", *direction, "--document", page, "--output", output)
found["refusal"] = couple("export", folder, "--output", output + ".pack", status=2).err
with api.serve(folder, port=0, block=False) as server:
    body = json.dumps({{"q": found["lines"][0], "source": "en", "target": "de"}}).encode()
    request = urllib.request.Request(server.url + "/translate", body, {{"Content-Type": "application/json"}})
    found["served"] = json.load(urllib.request.urlopen(request))["translatedText"]
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def bundle(sample_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    return exported(sample_run, folder / "school", "bundle")


def test_it_holds_every_direction_of_its_run(bundle, sample_run):
    run, shipped = load(sample_run), load(bundle)
    assert shipped.directions() == run.directions()
    assert len(list(bundle.glob("routes/*"))) == 3
    for source, target in [("cs", "de"), ("en", "cs"), ("de", "fr")]:
        own, other = (each.translate(lines(source, 10), source, target) for each in (run, shipped))
        assert sum(a == b for a, b in zip(own, other, strict=True)) >= 7
    assert "pip install --no-index" in card(bundle) and "## Licence" in card(bundle)
    source, target = re.search(r"--from (\w+) --to (\w+)", card(bundle)).groups()
    assert [run_snippet(bundle, lines(source)[0])] == shipped.translate(lines(source, 1), source, target)


def test_a_moved_bundle_translates_and_serves_without_torch(bundle, tmp_path):
    moved, texts = shutil.copytree(bundle, tmp_path / "škola 1"), [*lines("cs", 2), "Pes {name} spí."]
    page, output = tmp_path / "page.html", tmp_path / "out.html"
    page.write_text(f"<p>{texts[0]}</p>", encoding="utf-8")
    command = [sys.executable, "-X", "utf8", "-c", _WITHOUT_TORCH, moved, page, output]
    root = Path(__file__).parents[3]
    done = subprocess.run(command, input="\n".join(texts).encode(), capture_output=True, cwd=root)
    assert done.returncode == 0, done.stderr.decode()
    found, translator = json.loads(done.stdout), load(bundle)
    assert found["lines"] == translator.translate(texts, "cs", "en") and "{name}" in found["lines"][2]
    assert output.read_text(encoding="utf-8") == f"<p>{found['lines'][0]}</p>"
    assert [found["served"]] == translator.translate(found["lines"][:1], "en", "de")
    assert "Without torch, couple only translates and serves bundles" in found["refusal"]


def test_a_bundle_of_one_route_opens_together_with_an_export(sample_run, tmp_path):
    first = exported(sample_run, tmp_path / "first", "bundle", "--from", "cs", "--to", "en")
    with pytest.raises(InputError, match="does not translate en:de"):
        load(first).translate(["a"], "en", "de")
    second = exported(sample_run, tmp_path / "second", "ctranslate2", "--route", "anchor:czech")
    assert {Direction("cs", "en"), Direction("en", "cs")} <= set(load(first, second).directions())
    [czech] = load(first, second).translate(lines("en", 1), "en", "cs")
    assert [czech] == load(second).translate(lines("en", 1), "en", "cs")


def test_it_goes_through_a_pivot_as_two_translations_do(bundle):
    texts, plain = [*lines("cs", 6), "Pes {name} spí."], load(bundle)
    twice = plain.translate(plain.translate(texts, "cs", "en"), "en", "de")
    found = load(bundle, pivot="en").translations(texts, "cs", "de")
    assert [each.text for each in found] == twice != plain.translate(texts, "cs", "de")
    assert {each.via for each in found} == {"en"} and "{name}" in twice[-1]


def test_a_bundle_of_one_direction_holds_both_legs_of_its_pivot(bundle, sample_run, tmp_path, monkeypatch):
    monkeypatch.setattr(Router, "anchor_is_tied", lambda _: False)
    small = exported(sample_run, tmp_path / "small", "bundle", "--from", "cs", "--to", "de")
    assert len(list(small.glob("routes/*"))) == 2 and "go through English" in card(small)
    result = couple("translate", small, "--from", "cs", "--to", "de", stdin="\n".join(lines("cs")))
    assert "cs:de goes through English" in result.err
    assert result.out.splitlines() == load(bundle, pivot="en").translate(lines("cs"), "cs", "de")


def test_it_is_refused_as_a_start_before_anything_is_written(bundle, tmp_path):
    adding = ["add-language", bundle, "--language=cs", "--data", SAMPLES / "train.en", SAMPLES / "train.cs"]
    for command in (adding, ["export", bundle]):
        assert "so it only translates" in couple(*command, "--output", tmp_path / "new", status=2).err
    assert not (tmp_path / "new").exists()


def test_damaged_weights_are_found_when_their_route_is_used(bundle, tmp_path):
    copy = shutil.copytree(bundle, tmp_path / "copy")
    for weights in copy.glob("routes/*/model.bin"):
        weights.write_bytes(weights.read_bytes()[:-9])
    translator = load(copy)
    with pytest.raises(InputError, match=r"model\.bin does not match"):
        translator.translate(["a dog"], "en", "de")
    (copy / "export.json").write_text("{")
    with pytest.raises(InputError, match=r"export\.json is damaged"):
        load(copy)


def test_a_route_that_it_cannot_hold_is_left_out_with_the_reason(tmp_path):
    deep = {"new": TINY, "languages": ["cs"], "bridge": {"layers": 1}}
    models = {"anchor": {"from": str(tiny.folder("nllb")), "languages": ["en", "de"]}, "deep": deep}
    run = trained(tmp_path / "run", models, ["en:cs"])
    command = ["export", run, "--format", "bundle", "--output"]
    said = couple(*command, tmp_path / "bundle").err
    for text in (said, card(tmp_path / "bundle")):
        assert "leaves out the route from en, de into cs" in text and "that has layers" in text
    translator = load(tmp_path / "bundle")
    assert translator.directions() == [("de", "en"), ("en", "de")]
    with pytest.raises(InputError, match=r"leaves out en:cs\. .* has layers"):
        translator.translate(["a"], "en", "cs")
    assert "would hold no direction" in couple(*command, tmp_path / "no", "--to", "cs", status=2).err
    assert not (tmp_path / "no").exists()


def test_its_requirements_are_those_of_the_project_without_torch(bundle):
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    every = project["dependencies"] + extras["ctranslate2"] + extras["serve"]
    needed = {line for line in every if re.split(r"[^\w-]", line)[0] not in BEYOND_BUNDLES}
    listed = {line for line in (bundle / "requirements.txt").read_text().splitlines() if line[0] != "#"}
    assert listed - {"tokenizers<0.24"} == needed
