import pytest
from pydantic import TypeAdapter

from couple.vocab import Codec, Extension, Recipe, Trim
from langbins.errors import InputError
from tests import tiny

pytestmark = pytest.mark.filterwarnings("ignore:Recommended")

TEXTS = [*tiny.SENTENCES["en"], *tiny.SENTENCES["de"]]
KEPT_AND_DROPPED = {
    "nllb": ("deu_Latn", "eng_Latn"),
    "m2m100": ("__de__", "__en__"),
    "mbart50": ("de_DE", "en_XX"),
    "marian_multi": (">>deu<<", ">>fra<<"),
    "madlad": ("<2de>", "<2fr>"),
    "t5": ("<extra_id_3>", "<extra_id_0>"),
    "byt5": ("<extra_id_3>", "<extra_id_0>"),
    "bart": ("<mask>", "Ġcherche"),
    "gpt2": ("q", "Ġcherche"),
}


def assert_cut_as_before(recipe, base, tokenizer, texts):
    for target in (False, True):
        rows = Codec(tokenizer, target).encode(texts)
        assert [[recipe.ids[i] for i in row] for row in rows] == Codec(base, target).encode(texts)
    old = base.get_vocab()
    assert tokenizer.get_vocab() == {
        token: recipe.ids.index(i) for token, i in old.items() if i in recipe.ids
    }


@pytest.mark.parametrize("family", tiny.FAMILIES)
@pytest.mark.slow
def test_only_what_the_texts_use_stays(stock, shipped, family):
    base = stock(family)
    before = base.get_vocab()
    kept, dropped = KEPT_AND_DROPPED.get(family, (base.eos_token, "q"))
    assert dropped in before
    recipe = Trim.learn(base, iter(TEXTS), [before[kept]])
    assert TypeAdapter(Recipe).validate_json(recipe.model_dump_json()) == recipe
    built = recipe.tokenizer(base)
    assert base.get_vocab() == before
    for tokenizer in (built, shipped(built, family)):
        assert len(tokenizer) == len(recipe.ids) < len(base)
        assert_cut_as_before(recipe, base, tokenizer, TEXTS)
        assert kept in tokenizer.get_vocab()
        assert dropped not in tokenizer.get_vocab()
        codec = Codec(tokenizer)
        assert codec.control_ids == {recipe.ids.index(i) for i in Codec(base).control_ids if i in recipe.ids}
        assert codec.decode(codec.encode(["dnuH reD"])[0]) == "dnuH reD"
        assert tokenizer(TEXTS, add_special_tokens=False).input_ids == codec.encode(TEXTS)
        for role in ("bos", "pad", "eos", "unk"):
            if (old := getattr(base, f"{role}_token_id")) in range(4):
                assert getattr(tokenizer, f"{role}_token_id") == old


@pytest.mark.parametrize(
    ("family", "prefix", "template"),
    [
        ("nllb", "", ["deu_Latn", "</s>"]),
        ("m2m100", "__de__ ", ["__de__", "</s>"]),
        ("mbart50", "de_DE ", ["de_DE", "</s>"]),
        ("marian_multi", ">>deu<< ", [">>deu<<", "</s>"]),
        ("t5", "", ["</s>"]),
    ],
)
def test_a_plain_call_frames_the_text(stock, shipped, family, prefix, template):
    base = stock(family)
    tokenizer = shipped(Trim.learn(base, TEXTS, base.convert_tokens_to_ids(template)).tokenizer(base), family)
    *tag, end = tokenizer.convert_tokens_to_ids(template)
    ids = [*tag, *Codec(tokenizer).encode(TEXTS)[0], end]
    assert dict(tokenizer(prefix + TEXTS[0])) == {"input_ids": ids, "attention_mask": [1] * len(ids)}


@pytest.mark.parametrize("family", ["bart", "byt5", "gpt2", "llama"])
def test_bytes_still_spell_everything(stock, family):
    assert not Codec(Trim.learn(stock(family), TEXTS, []).tokenizer(stock(family))).lost("řɨ語")


@pytest.mark.parametrize("family", ["nllb", "m2m100", "mbart50", "marian", "t5", "byt5", "gpt2"])
def test_on_top_of_an_extension(stock, shipped, family):
    texts = [*TEXTS[:5], "kɨma võro kɨma"]
    base = Extension.learn(stock(family), texts, 10, {"vro_Latn": []}).tokenizer(stock(family))
    recipe = Trim.learn(base, texts, [len(base) - 1])
    tokenizer = shipped(recipe.tokenizer(base), family)
    assert_cut_as_before(recipe, base, tokenizer, texts)
    assert tokenizer.get_vocab()["vro_Latn"] in Codec(tokenizer).control_ids


def test_an_id_beyond_the_vocabulary_is_refused(stock):
    with pytest.raises(InputError, match=r"no ids \[9999\]"):
        Trim.learn(stock("t5"), TEXTS, [9999])


@pytest.mark.slow
def test_xlm_roberta_beside_an_m2m100_model(stock, shipped):
    base = stock("FacebookAI/xlm-roberta-base")
    recipe = Trim.learn(base, TEXTS, [])
    tokenizer = shipped(recipe.tokenizer(base), "m2m100")
    assert recipe.ids[:4] == (0, 1, 2, 3)
    assert len(tokenizer) == len(recipe.ids) < 200
    assert [[recipe.ids[i] for i in row] for row in tokenizer(TEXTS).input_ids] == base(TEXTS).input_ids
