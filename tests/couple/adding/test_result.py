import pytest

import couple
from couple.adding.base import Base
from couple.pretrained.files import ModelFiles
from couple.runs.artifact import Artifact
from tests import systems, tiny
from tests.couple.adding.additions import table

pytestmark = pytest.mark.slow

SHORT = {"training.steps": 1, "training.tokens_per_step": 64, "training.valid_rows": 1}


def files(*languages):
    return list(systems.corpus(*languages)["files"].values())


@pytest.mark.quick
def test_old_directions_are_compared_though_the_data_has_none_of_their_sources(tmp_path):
    valid = tmp_path / "valid.tsv"
    rows = ["de\tliv", "Der Hund.\tPǟs.", f"{'Hund ' * 1000}\tPǟs vidí."]
    valid.write_text("\n".join(rows) + "\n", encoding="utf-8")
    model, run = tiny.folder("t5"), tmp_path / "run"
    settings = SHORT | {"data.clean.max_lost": False}
    result = couple.add_language(model, "liv", files("de", "liv"), run, valid=valid, settings=settings)
    assert result.old_directions["en:de"] == {"sentences": 1, "identical": 1}
    assert "(of validation text in another language)" in result.verdict


def test_a_revision_that_is_set_holds_from_the_first_look_at_the_model(monkeypatch):
    asked, published = [], ModelFiles.published
    monkeypatch.setattr(
        ModelFiles, "published", lambda source: asked.append(source.revision) or published(source)
    )
    Base.of(Artifact.named(tiny.folder("nllb")), ["training.steps=1", "models.anchor.revision=v2"])
    assert asked == ["v2"]


@pytest.mark.parametrize(("valid_rows", "scored"), [(1, 3), (5, 5)])
def test_the_closing_scores_take_only_the_first_rows_of_a_long_validation_set(
    valid_rows, scored, monkeypatch, tmp_path
):
    monkeypatch.setattr("couple.adding.result._SCORED_ROWS", 3)
    valid = table(tmp_path / "valid.tsv", 8, "valid", en="en", liv="cs")
    data, settings = (
        table(tmp_path / "train.tsv", en="en", liv="cs"),
        SHORT | {"training.valid_rows": valid_rows},
    )
    result = couple.add_language(
        tiny.folder("t5"), "liv", data, tmp_path / "run", valid=valid, settings=settings
    )
    assert result.evaluation["directions"]["en:liv"]["rows"] == scored
