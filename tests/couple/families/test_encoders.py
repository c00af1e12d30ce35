import pytest

import couple
from tests.systems import TEXTS, fit, opened, pretrained, status_of


@pytest.mark.parametrize(("anchor", "encoder"), [("t5", "bert"), ("nllb", "xlmr")])
def test_a_bridge_that_is_trained_on_english_serves_czech(tmp_path, anchor, encoder):
    models = {
        "anchor": pretrained(anchor, reads=["en"], writes=["de"]),
        "reader": pretrained(encoder, reads=["cs"]),
    }
    run = fit(tmp_path / "run", models, "en:de")
    system = opened(run)
    assert [status_of(system, one) for one in ("en:de", "cs:de")] == ["pretrained", "zero-shot"]
    assert all(name.startswith("reader.outward.") for name in system.stored_tensors())
    assert couple.load(run).translate(TEXTS["cs"][:1], "cs", "de", protect=False) != [""]
