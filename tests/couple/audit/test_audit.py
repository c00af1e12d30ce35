import json
from importlib.util import find_spec

import pytest
import torch

from couple.audit.audit import audit_of
from couple.audit.findings import Audit
from langbins.errors import InputError
from langbins.plan import Budget
from tests import tiny
from tests.commands import TINY, couple, events, sample, train, write_spec
from tests.reading import write

pytestmark = pytest.mark.slow

NEW = {"anchor": {"new": TINY}}
PAIRS = sample("valid", "en", "de")


def table(path, header, rows):
    return str(write(path, "\n".join("\t".join(row) for row in [header, *rows])))


@pytest.fixture
def audit(prepared):
    return lambda models=NEW, training={}, **data: audit_of(
        prepared({"models": models, "data": {"train": [PAIRS], **data}, "training": training})
    )


def test_check_counts_what_training_will_have(tmp_path):
    spec = {"models": NEW, "data": {"train": [PAIRS], "directions": "en:de"}}
    spec["training"] = {"epochs": 1, "log_steps": 1, "stand_ins": 0}
    path, store = write_spec(tmp_path / "a.json", spec), tmp_path / "store"
    found = json.loads(couple("check", "--coupling", path, "--json", "--cache", store).out)
    built = set(store.iterdir())
    train(tmp_path / "run", spec, "--cache", store)

    assert set(store.iterdir()) == built
    (bin_,) = found["bins"]
    assert (bin_["direction"], bin_["route"], bin_["rows"]) == ("en:de", "anchor:anchor", 60)
    assert bin_["tokens"] == sum(step["tokens"] for step in events(tmp_path / "run"))
    assert found == json.loads((tmp_path / "run" / "audit.json").read_bytes())


def test_check_shows_drops_with_their_text_and_no_terminal_codes(tmp_path):
    rows = [("Good day", "Guten Tag"), *[("\x1b[2J[bold]Hi", "Hallo")] * 3]
    spec = {"models": NEW, "data": {"train": [table(tmp_path / "a.tsv", ("en", "de"), rows)]}}
    shown = couple("check", "--coupling", write_spec(tmp_path / "a.json", spec)).out

    assert "line 4: \\x1b[2J[bold]Hi → Hallo" in shown
    assert "a.tsv: dropped 4 rows over 2 directions: duplicate (first on line 4)" in shown
    for title in ("Models", "Bins", "Corpora", "Tokenizers", "Directions", "Memory"):
        assert f"\n{title}" in f"\n{shown}"


def test_languages_that_no_model_has_share_one_note(audit):
    models = {"anchor": {"new": TINY, "languages": ["en", "de"]}}
    found = audit(models, train=[sample("valid", "en", "de", "cs", "fr")])
    (note,) = (note for note in found.notes if note.startswith("Not trained"))
    assert "No model has cs, fr." in note
    assert len({each.reason for each in found.directions if each.status == "unavailable"}) == 1


def test_a_region_beside_its_plain_language_is_said_and_the_remedy_works(audit, tmp_path):
    corpora = [PAIRS, table(tmp_path / "a.tsv", ("en-US", "fr"), [("The dog", "Le chien")])]
    (warning,) = (text for text in audit(train=corpora).warnings if "keeps apart en-US from en" in text)
    languages = json.loads(warning.partition('"languages": ')[2].removesuffix("."))
    merged = audit({"anchor": {"new": TINY, "languages": languages}}, train=corpora)
    assert {each.direction: each.status for each in merged.directions}["en:fr"] == "trained"
    assert not any("keeps apart" in text for text in merged.warnings)


def test_every_direction_has_a_status(audit):
    models = {
        "anchor": {"from": str(tiny.folder("marian")), "reads": "en", "writes": "de", "train": "none"},
        "czech": {"new": TINY, "languages": ["cs"]},
        "french": {"new": TINY, "languages": ["fr"]},
    }
    found = audit(models, train=[sample("valid", "en", "de", "cs", "fr")], directions=["en:*", "fr:de"])

    statuses = {each.direction: each.status for each in found.directions}
    assert len(statuses) == 12
    assert {direction: status for direction, status in statuses.items() if status != "unavailable"} == {
        **dict.fromkeys(["en:cs", "en:fr", "fr:de"], "trained"),
        "en:de": "pretrained",
        "fr:cs": "zero-shot",
    }
    assert all(each.reason for each in found.directions if each.status == "unavailable")
    assert any(note.startswith("Not trained: en:de. Its route") for note in found.notes)
    assert [model.trainable > 0 for model in found.models] == [False, True, True]


def test_zero_shot_routes_on_an_untied_anchor_are_warned_of(audit):
    models = {name: {"new": TINY, "languages": [name]} for name in ("en", "cs", "de")}
    data = {"train": [sample("valid", "en", "de", "cs")], "directions": ["en:*", "*:en"]}
    assert any("Expect nonsense from de:cs, cs:de" in text for text in audit(models, **data).warnings)
    data["directions"].append("en:en")
    assert audit(models, **data).warnings == []


@pytest.fixture
def lossy(tmp_path):
    """A spec in which 6 of the 300 letters of the target are unknown to the tokenizer."""
    rows = [
        (f"word {index}", "Hausmaushaus" + "xyz" * (index > 1) + "ɨɨɨ" * (index < 2)) for index in range(20)
    ]
    data = {"train": [table(tmp_path / "a.tsv", ("en", "de"), rows[::-1])], "directions": "en:de"}
    return {"models": {"anchor": {"from": str(tiny.folder("t5"))}}, "data": data, "training": {"steps": 1}}


def test_tokens_and_lost_characters_are_those_of_the_stock_tokenizer(prepared, lossy):
    import transformers

    found = prepared(lossy)
    (german,) = (each for each in audit_of(found).spelling if each.language == "de")

    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.folder("t5"))
    ids = tokenizer(list(found.train[0].table.columns["de"]), add_special_tokens=False).input_ids
    assert german.tokens_per_word == sum(map(len, ids)) / 20
    assert (german.lost, german.lost_share, german.example.line) == ({"ɨ": 6}, 0.02, 20)


def test_a_decoder_that_cannot_spell_its_target_is_refused(tmp_path, lossy):
    refusal = train(tmp_path / "run", lossy, status=2).err
    assert "cannot write 2.00% of the characters of de: ɨ" in refusal
    assert '"vocabulary": "extend"' in refusal
    assert not (tmp_path / "run").exists()
    assert "Training will refuse" in couple("check", "--coupling", tmp_path / "run.json").out

    override = refusal.split("--set ")[1].strip().removesuffix(".")
    assert "cannot write 2.00%" in train(tmp_path / "run", lossy, "--set", override).err


def test_the_limit_and_the_remedy_lift_the_refusal(prepared, lossy):
    lenient = lossy | {"data": lossy["data"] | {"clean": {"max_lost": 0.02}}}
    assert audit_of(prepared(lenient)).refusals == []
    lossy["models"]["anchor"]["vocabulary"] = "extend"
    assert [each.lost for each in audit_of(prepared(lossy)).spelling] == [{}, {}]


def test_a_source_that_loses_characters_is_only_warned_of(prepared, lossy):
    lossy["models"]["anchor"]["languages"] = ["en", "de"]
    lossy["data"]["directions"] = "de:en"
    found = audit_of(prepared(lossy))
    assert found.refusals == []
    assert any("cannot read 2.00%" in warning for warning in found.warnings)


@pytest.mark.parametrize(
    ("language", "text", "strays", "warned"),
    [
        ("sr", "Dobar dan, prijatelju", ["Latin"], True),
        ("sr-Latn", "Dobar dan, prijatelju", [], False),
        ("ja", "私はコーヒーを飲みます", [], False),
        ("ko", "나는 漢字를 읽는다", [], False),
        ("zh", "我每天早上都用新买的小电脑看 TV 节目", ["Latin"], False),
        ("et", "Tere hоmmikust", ["Cyrillic"], True),
        ("qaa", "Добрый day", [], False),
    ],
)
def test_unexpected_scripts(audit, tmp_path, language, text, strays, warned):
    found = audit(
        train=[table(tmp_path / "a.tsv", ("en", language), [("2", "2"), ("Good day to you", text)])]
    )
    assert [(each.found, each.example.line) for each in found.scripts] == [(name, 3) for name in strays]
    assert any("of the letters" in warning for warning in found.warnings) == warned


def test_the_memory_estimate_is_near_what_a_backward_pass_keeps(prepared):
    models = {"anchor": {"new": TINY | {"width": 64, "ffn": 256, "encoder_layers": 2, "decoder_layers": 2}}}
    found = prepared({"models": models, "data": {"train": [sample("train", "en", "de", limit=300)]}})
    found.system.set_trained(found.trained)
    memory, system = audit_of(found).memory, found.system.train()
    batch = max(found.plans[0].largest(Budget(memory.tokens)), key=lambda each: each.cost)
    kept = {}

    def keep(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        system(system.batch(batch.route, batch.examples()))
    for parameter in system.parameters():
        kept.pop(parameter.untyped_storage().data_ptr(), None)
    assert 0.5 < memory.activations / sum(kept.values()) < 2
    assert memory.weights == memory.gradients == sum(each.nbytes for each in system.parameters())


@pytest.mark.parametrize(
    ("given", "warning"),
    [
        ({"training": {"temperature": 3}, "directions": "en:de"}, "training.temperature is ignored"),
        ({"training": {"valid_rows": 5}}, "training.valid_rows is ignored"),
        ({"train": [PAIRS | {"weight": 2}]}, '"weight" is ignored'),
        ({"models": {"anchor": {"new": TINY, "lora_rank": 4}}}, "models.anchor.lora_rank is ignored"),
        ({"models": {"anchor": {"new": TINY, "train": ["encoder", "bridges"]}}}, 'no part "bridges"'),
        ({"models": NEW | {"spare": {"new": TINY, "reads": "de"}}}, '"spare" is on no trained route'),
        (
            {"models": NEW | {"spare": {"from": "llama", "train": "none", "reads": "en", "writes": "de"}}},
            'No direction uses "spare"',
        ),
        ({"directions": ["en:*", "fi:*"]}, 'No trained direction matches "fi:*"'),
        ({"train": [PAIRS, sample("valid", "cs")]}, "valid.cs is not used: it holds only cs"),
        ({"valid": [sample("test", "cs", "fr")]}, "test.cs + test.fr is not used"),
    ],
)
def test_what_has_no_effect_is_warned_of(audit, given, warning):
    if "spare" in given.get("models", {}):
        given["models"]["anchor"] = {"new": TINY, "languages": ["en", "de"]}
        if "from" in given["models"]["spare"]:
            given["models"]["spare"]["from"] = str(tiny.folder("llama"))
    (found,) = audit(**given).warnings
    assert warning in found


def test_check_finds_a_moved_model_and_says_which_place_it_did_not_use(tmp_path):
    models = {"anchor": {"from": "./gone", "reads": "en", "writes": "de"}}
    path = write_spec(tmp_path / "a.json", {"models": models, "data": {"train": PAIRS}})
    moved = f"anchor={tiny.folder('t5')}"
    done = couple("check", "--coupling", path, "--json", "--model", moved, "--model", "other=x")
    assert json.loads(done.out)["models"][0]["origin"] == str(tiny.folder("t5"))
    assert done.err == 'Warning: --model: the spec has no pretrained model "other".\n'


@pytest.mark.skipif(find_spec("MeCab") is not None, reason="the Japanese tokenizer is installed")
def test_a_tokenizer_that_scoring_will_need_is_named_before_training(audit, tmp_path):
    (warning,) = audit(train=[table(tmp_path / "a.tsv", ("en", "ja"), [("Good day", "こんにちは")])]).warnings
    assert "sacrebleu[ja]" in warning


def test_a_sound_spec_gets_no_message(audit):
    found = audit(valid=[sample("test", "en", "de")])
    assert (found.notes, found.warnings, found.refusals) == ([], [], [])
    assert Audit.model_validate_json(found.model_dump_json()) == found


def test_a_direction_that_is_named_and_has_no_data_is_an_error(audit):
    with pytest.raises(InputError, match=r"Nothing trains en:fi\. .* holds en, de"):
        audit(directions=["en:de", "en:fi"])
