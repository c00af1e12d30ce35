import copy
import gc

import pytest
from pydantic import TypeAdapter

from couple.vocab import Codec, Extension, Recipe
from langbins.errors import InputError
from tests import tiny

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Recommended")]

OLD = [sentence for sentences in tiny.SENTENCES.values() for sentence in sentences]
NEW = ["kɨma võro kɨma", "Der Hund võro ɨɨ ሰላም", "ሰላም kɨmat, võrokõ!"]
TAGS = {"vro_Latn": [5], "<2liv>": []}


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_new_text_is_spelled_and_old_text_keeps_its_ids(stock, shipped, family):
    base = stock(family)
    before = base.get_vocab()
    # To a byte-level vocabulary every letter of several tokens is new, here also some German and Czech ones.
    familiar = tiny.SENTENCES["en"] if family in ("bart", "gpt2") else OLD
    recipe = Extension.learn(base, iter([*NEW, *familiar]), 50, TAGS)
    assert TypeAdapter(Recipe).validate_json(recipe.model_dump_json()) == recipe
    built = recipe.tokenizer(base)
    assert base.get_vocab() == before
    for tokenizer in (built, shipped(built, family)):
        assert type(tokenizer) is type(base)
        vocabulary = tokenizer.get_vocab()
        assert vocabulary == built.get_vocab()
        assert before.items() <= vocabulary.items()
        assert sorted(vocabulary.values()) == list(range(len(tokenizer)))
        assert tokenizer(OLD).input_ids == base(OLD).input_ids
        assert tokenizer.decode(tokenizer(NEW).input_ids, skip_special_tokens=True) == NEW
        for target in (False, True):
            codec = Codec(tokenizer, target)
            assert codec.encode(OLD) == Codec(base, target).encode(OLD)
            assert [codec.decode(ids) for ids in codec.encode(NEW)] == NEW
        assert Codec(tokenizer).encode(NEW) == tokenizer(NEW, add_special_tokens=False).input_ids
        assert {vocabulary[tag] for tag in TAGS} <= codec.control_ids
        assert len(codec.encode(["Der kɨma"])[0]) - len(codec.encode(["Der"])[0]) == (
            6 if family == "byt5" else 1
        )


@pytest.mark.parametrize("size", [0, 2])
def test_size_limits_the_pieces_but_not_the_characters(stock, size):
    base = stock("nllb")
    added = Extension.learn(base, NEW, size, {}).tokenizer(base).get_vocab().keys() - base.get_vocab().keys()
    assert {piece for piece in added if len(piece) == 1} == set("ɨõሰላም")
    assert len(added) == 5 + size


@pytest.mark.parametrize("family", ["nllb", "m2m100"])
def test_characters_that_the_normaliser_rewrote_survive(stock, shipped, family):
    text = "Hund\u200cchen kʷa"
    base = stock(family)
    codec = Codec(shipped(Extension.learn(base, [text], 0, {}).tokenizer(base), family))
    assert [codec.decode(ids) for ids in codec.encode([text, "a\u200bb …"])] == [text, "a b ..."]


def test_tags_keep_working_as_source_language(stock):
    nllb = Extension.learn(stock("nllb"), NEW, 5, TAGS).tokenizer(stock("nllb"))
    nllb.src_lang = "vro_Latn"
    assert nllb("kɨma").input_ids[0] == len(nllb) - 2
    m2m100 = Extension.learn(stock("m2m100"), NEW, 5, TAGS).tokenizer(stock("m2m100"))
    assert m2m100.get_lang_id("de") == stock("m2m100").get_lang_id("de")


@pytest.mark.parametrize("family", ["nllb", "m2m100", "marian", "t5"])
def test_an_extended_tokenizer_can_be_copied_and_extended_again(stock, shipped, family):
    first = Extension.learn(stock(family), NEW, 5, TAGS).tokenizer(stock(family))
    gc.collect()
    second = Extension.learn(copy.deepcopy(first), ["ŋaŋ ŋaŋ"], 5, {"sme_Latn": []}).tokenizer(first)
    assert first.get_vocab().items() < shipped(second, family).get_vocab().items()
    codec = Codec(second)
    assert codec.encode(NEW) == Codec(first).encode(NEW)
    assert codec.decode(codec.encode(["kɨŋa"])[0]) == "kɨŋa"


def test_a_tag_that_exists_is_refused(stock):
    with pytest.raises(InputError, match="already holds deu_Latn"):
        Extension.learn(stock("nllb"), NEW, 5, {"deu_Latn": []})


def test_t5_small_learns_to_spell_czech(stock, shipped):
    base = stock("google-t5/t5-small")
    czech = [*tiny.SENTENCES["cs"], "Příliš žluťoučký kůň úpěl ďábelské ódy."]
    tokenizer = shipped(Extension.learn(base, czech, 100, {}).tokenizer(base), "t5")
    assert base.decode(base(czech[-1]).input_ids, skip_special_tokens=True) != czech[-1]
    assert tokenizer.decode(tokenizer(czech).input_ids, skip_special_tokens=True) == czech
    old = [*tiny.SENTENCES["en"], *tiny.SENTENCES["de"], "<extra_id_0>"]
    assert tokenizer(old).input_ids == base(old).input_ids
