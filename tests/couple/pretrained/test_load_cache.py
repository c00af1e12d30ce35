import pytest
import transformers

import couple
from tests import systems, tiny

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_outputs")]

SHORT = {"training.steps": 1, "training.tokens_per_step": 64, "training.valid_rows": 1}


@pytest.mark.parametrize("options", [{"teach": "de"}, {"method": "finetune"}])
def test_the_weights_are_loaded_once_from_the_teacher_to_the_comparison(tmp_path, monkeypatch, options):
    folder, loads, load = tiny.folder("nllb"), [], transformers.PreTrainedModel.from_pretrained.__func__
    counting = classmethod(lambda *arguments, **named: loads.append(1) or load(*arguments, **named))
    monkeypatch.setattr(transformers.PreTrainedModel, "from_pretrained", counting)
    data = tmp_path / "data.tsv"
    rows = zip(["en", *systems.TEXTS["en"][:20]], ["liv", *systems.TEXTS["liv"][:20]], strict=True)
    data.write_text("".join(f"{english}\t{livonian}\n" for english, livonian in rows), encoding="utf-8")
    settings = SHORT | {"training.lr": 0.1, "training.warmup": 0}
    result = couple.add_language(folder, "liv", data, tmp_path / "run", settings=settings, **options)
    assert len(loads) == 1
    same = [counts["identical"] == counts["sentences"] > 0 for counts in result.old_directions.values()]
    assert same == ["teach" in options] * 3
    assert ("3 of 3 greedy translations" in result.verdict) == ("teach" in options)
