import copy

import pytest
import torch

from couple.vocab import Codec, Extension, Own, Trim
from couple.vocab.embeddings import refit
from langbins.errors import InputError
from tests import tiny

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Recommended")]
every_family = pytest.mark.parametrize("family", tiny.FAMILIES)

TEXTS = [*tiny.SENTENCES["en"], *tiny.SENTENCES["de"]]
NEW = ["kɨma võro kɨma võro ሰላም"]


@torch.no_grad()
def logits(net, ids):
    """Through `labels`, so that the config's start token and size are used."""
    ids = torch.tensor([ids])
    return net(input_ids=ids, labels=ids).logits[0]


def sentence(tokenizer):
    return [*Codec(tokenizer).encode(TEXTS)[0], tokenizer.eos_token_id]


def is_tied(net):
    return net.get_input_embeddings().weight is net.get_output_embeddings().weight


def rows(net, tokenizer, *tokens):
    vocabulary = tokenizer.get_vocab()
    return net.get_input_embeddings().weight[[vocabulary[token] for token in tokens]]


@pytest.fixture
def refitted(stock, load_net, tmp_path):
    """The stock model and a refitted copy that shared its tensors, checked for what all recipes promise."""

    def build(family, recipe):
        anchor = load_net(family)
        before = copy.deepcopy(anchor.state_dict())
        net = copy.deepcopy(
            anchor, {id(tensor): tensor for tensor in [*anchor.parameters(), *anchor.buffers()]}
        )
        tokenizer = recipe.tokenizer(stock(family))
        random_state = torch.get_rng_state()
        refit(net, recipe, stock(family), tokenizer)
        assert torch.equal(torch.get_rng_state(), random_state)
        torch.testing.assert_close(anchor.state_dict(), before, rtol=0, atol=0)
        storages = {tensor.untyped_storage().data_ptr() for tensor in anchor.state_dict().values()}
        assert net.get_output_embeddings().weight.untyped_storage().data_ptr() not in storages
        assert type(net.get_input_embeddings()) is type(anchor.get_input_embeddings())
        net.save_pretrained(tmp_path)
        loaded = load_net(tmp_path)
        assert is_tied(loaded) == is_tied(net) == is_tied(anchor)
        if anchor.get_input_embeddings().padding_idx is not None:
            assert net.get_input_embeddings().padding_idx == tokenizer.pad_token_id
        assert loaded.config.vocab_size == len(tokenizer)
        assert loaded.generation_config.eos_token_id == loaded.config.eos_token_id == tokenizer.eos_token_id
        torch.testing.assert_close(logits(loaded, sentence(tokenizer)), logits(net, sentence(tokenizer)))
        ids = torch.tensor([sentence(tokenizer)])
        assert torch.equal(net.generate(ids, max_new_tokens=3), loaded.generate(ids, max_new_tokens=3))
        return anchor, net, tokenizer

    return build


@every_family
def test_an_extension_keeps_the_old_logits(stock, refitted, family):
    base = stock(family)
    anchor, net, tokenizer = refitted(family, Extension.learn(base, NEW, 20, {"vro_Latn": [9]}))
    old = slice(len(base))
    torch.testing.assert_close(logits(net, sentence(base))[:, old], logits(anchor, sentence(base))[:, old])
    assert torch.equal(rows(net, tokenizer, "vro_Latn")[0], anchor.get_input_embeddings().weight[9])
    assert len(net.get_output_embeddings().weight[:-1].unique(dim=0)) == len(tokenizer) - 1


@every_family
def test_a_trim_keeps_the_logits_of_what_stays(stock, refitted, family):
    recipe = Trim.learn(stock(family), TEXTS, [])
    anchor, net, tokenizer = refitted(family, recipe)
    expected = logits(anchor, sentence(stock(family)))[:, list(recipe.ids)]
    torch.testing.assert_close(logits(net, sentence(tokenizer)), expected)
    if family.startswith("marian"):
        assert net.generation_config.bad_words_ids == [[tokenizer.pad_token_id]]


@every_family
def test_an_own_vocabulary_starts_from_the_base(stock, refitted, family):
    base = stock(family)
    recipe = Own.learn([*TEXTS, *NEW], 400, {"__vro__": [8, 9], "__liv__": []})
    anchor, net, tokenizer = refitted(family, recipe)
    old, new = anchor.get_input_embeddings().weight, net.get_input_embeddings().weight
    assert torch.equal(rows(net, tokenizer, "</s>", "e"), rows(anchor, base, base.eos_token, "e"))
    torch.testing.assert_close(new[4:6], torch.stack([old[8:10].mean(0), old[: len(base)].mean(0)]))
    assert net.config.pad_token_id == net.generation_config.pad_token_id == 1
    if net.config.is_encoder_decoder:
        assert torch.equal(new[net.config.decoder_start_token_id], old[anchor.config.decoder_start_token_id])
    codec = Codec(base, target=True)
    the, the_dog = codec.encode(["The", "The dog"])
    torch.testing.assert_close(rows(net, tokenizer, "▁dog")[0], old[the_dog[len(the) :]].mean(0))


@pytest.mark.parametrize("family", ["t5", "nllb", "marian"])
def test_unknown_letters_start_near_their_plain_ones_or_the_mean(stock, refitted, family):
    base = stock(family)
    anchor, net, tokenizer = refitted(family, Extension.learn(base, NEW, 0, {}))
    old = anchor.get_input_embeddings().weight[: len(base)]
    near = torch.cat([rows(anchor, base, "i", "o"), old.mean(0)[None]])
    distances = (rows(net, tokenizer, "ɨ", "õ", "ሰ") - near).norm(dim=1) / old.norm(dim=1).mean()
    assert distances.min() > 0
    assert distances.max() < 0.05


def test_a_piece_from_inside_a_word_gets_no_space(stock, load_net):
    recipe = Own(tags={}, pieces=("qx", "q", "x", "▁"))
    for family in ("t5", "m2m100"):
        net, tokenizer = load_net(family), recipe.tokenizer(None)
        expected = rows(net, stock(family), "q", "x").mean(0)
        refit(net, recipe, stock(family), tokenizer)
        torch.testing.assert_close(rows(net, tokenizer, "qx")[0], expected)


def test_precision_and_freezing_carry_over_and_the_result_is_repeatable(stock, load_net):
    recipe = Extension.learn(stock("bart"), NEW, 20, {})
    nets = [load_net("bart").bfloat16().requires_grad_(False) for _ in range(2)]
    for net in nets:
        refit(net, recipe, stock("bart"), recipe.tokenizer(stock("bart")))
    assert {(weight.dtype, weight.requires_grad) for weight in nets[0].parameters()} == {
        (torch.bfloat16, False)
    }
    torch.testing.assert_close(nets[0].state_dict(), nets[1].state_dict(), rtol=0, atol=0)


def test_a_tokenizer_larger_than_the_model_is_refused(stock, load_net):
    recipe = Own.learn(TEXTS, 100, {})
    with pytest.raises(InputError, match="embeddings for only"):
        refit(load_net("marian"), recipe, stock("nllb"), recipe.tokenizer(None))


def test_flan_t5_small_keeps_its_head_and_its_logits(stock, load_net):
    base, net = stock("google/flan-t5-small"), load_net("google/flan-t5-small")
    before = logits(net, sentence(base))[:, : len(base)]
    recipe = Extension.learn(base, tiny.SENTENCES["cs"], 50, {"<2cs>": []})
    refit(net, recipe, base, recipe.tokenizer(base))
    assert not is_tied(net)
    torch.testing.assert_close(logits(net, sentence(base))[:, : len(base)], before)
