import json

import pytest
import transformers as hf

import couple as api
from couple.decoding.outputs import length_cap
from tests import tiny
from tests.commands import couple

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("family", "prompt"), [("t5", "translate English to German: "), ("marian", ""), ("bart", "")]
)
def test_a_plain_model_translates_as_generate_does(family, prompt):
    folder, line = tiny.folder(family), tiny.SENTENCES["en"][0]
    tokenizer, net = (
        hf.AutoTokenizer.from_pretrained(folder),
        hf.AutoModelForSeq2SeqLM.from_pretrained(folder),
    )
    cap = length_cap(len(tokenizer(line, add_special_tokens=False)["input_ids"]))
    options = {"max_new_tokens": cap, "num_beams": 1, "forced_eos_token_id": None}
    if family == "bart":
        options |= {"forced_bos_token_id": tokenizer.bos_token_id, "max_new_tokens": cap + 1}
    ids = net.generate(**tokenizer(prompt + line, return_tensors="pt"), **options)
    expected = " ".join(tokenizer.decode(ids[0], skip_special_tokens=True).split())
    result = couple(
        "translate", folder, "--from", "en", "--to", "de", "--beams", 1, "--no-protect", stdin=line
    )
    assert expected
    assert result.out == f"{expected}\n"


def test_a_plain_model_is_scored_on_its_own_directions_unless_another_is_named(tmp_path):
    (tmp_path / "test.tsv").write_text("en\tde\nThe dog\tDer Hund\n")
    folder = tiny.folder("t5")
    before = sorted(folder.iterdir())
    command = [
        "evaluate",
        folder,
        tmp_path / "test.tsv",
        "--json",
        "--beams",
        1,
        "--cache",
        tmp_path / "cache",
    ]
    own, named = couple(*command), couple(*command, "--directions", "de:en")
    (result,) = json.loads(own.out)["directions"].values()
    assert result["status"] == "pretrained"
    assert result["translations"].startswith(str(tmp_path / "cache" / "evaluations" / "en-de."))
    assert "cannot translate de:en" in own.err
    assert list(json.loads(named.out)["directions"]) == ["de:en"]
    assert "is not known to read de" in named.err
    assert sorted(folder.iterdir()) == before


def test_a_language_that_has_no_tag_is_refused():
    result = couple("translate", tiny.folder("nllb"), "--from", "en", "--to", "liv", status=2)
    assert 'No model writes "liv"' in result.err


def test_load_needs_a_model_that_knows_its_languages():
    with pytest.raises(api.InputError, match="does not say which languages"):
        api.load(tiny.folder("gpt2"))
