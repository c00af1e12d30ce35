import copy
import logging
from functools import cache

import pytest
import torch
import transformers
from peft import LoraConfig, inject_adapter_in_model
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, GenerationConfig
from transformers.modeling_outputs import BaseModelOutput

from couple.decoding.outputs import Output, length_cap
from couple.decoding.search import Search
from couple.decoding.steppers import continue_prompts, decode

PAD, END, START, TAG = 1, 2, 0, 5
WIDTH, VOCABULARY, POSITIONS = 16, 40, 32
SOURCE_LENGTHS = [7, 2, 5, 9, 1, 4, 9, 3]
CAPS = [12, 3, 12, 2, 1, 12, 5, 8]

BART = {
    "d_model": WIDTH,
    "encoder_layers": 1,
    "decoder_layers": 2,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 32,
    "decoder_ffn_dim": 32,
    "max_position_embeddings": POSITIONS,
}
T5 = {"d_model": WIDTH, "d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2}
ENCODER_DECODERS = {
    "m2m_100": BART,
    "mbart": BART,
    "bart": BART,
    "marian": BART,
    "t5": T5,
    "mt5": T5,
    "umt5": T5,
}
DECODERS = {
    "gpt2": {"n_embd": WIDTH, "n_layer": 2, "n_head": 2, "n_positions": POSITIONS},
    "llama": {
        "hidden_size": WIDTH,
        "intermediate_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": POSITIONS,
    },
}
FAMILIES = ENCODER_DECODERS | DECODERS


@cache
def network(family):
    """A tiny model with weights so large that its output depends on all of its input, and ends at times."""
    torch.manual_seed(0)
    ids = {"pad_token_id": PAD, "eos_token_id": END, "bos_token_id": START, "decoder_start_token_id": START}
    config = AutoConfig.for_model(family, vocab_size=VOCABULARY, **ids, **FAMILIES[family])
    net = (AutoModelForCausalLM if family in DECODERS else AutoModelForSeq2SeqLM).from_config(config).eval()
    for weight in net.parameters():
        if weight.dim() == 2:
            torch.nn.init.normal_(weight, std=0.4)
    if hasattr(net, "final_logits_bias"):
        net.final_logits_bias.normal_(std=0.3)
    # Now and then, the end token takes the likeliest token's place.
    net.get_output_embeddings().register_forward_hook(favour_the_end)
    net.generation_config = GenerationConfig(**ids)
    return net


def favour_the_end(module, inputs, logits):
    logits[..., END] = logits[..., END + 1 :].amax(-1) + 3 * torch.sin(5 * logits[..., END]) - 2.4
    return logits


def sources(family):
    generator = torch.Generator().manual_seed(1)
    if family in DECODERS:
        return [torch.randint(3, VOCABULARY, (n,), generator=generator).tolist() for n in SOURCE_LENGTHS]
    return [torch.randn(n, WIDTH, generator=generator) for n in SOURCE_LENGTHS]


def ours(net, rows, caps, search, prefix=(START, TAG)):
    if not net.config.is_encoder_decoder:
        return continue_prompts(net, rows, caps, search)
    memory = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=9.0)
    mask = torch.arange(memory.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
    return decode(net, memory, mask.long(), prefix, caps, search)


def stock(net, row, cap, search, prefix=(START, TAG)):
    """What `generate` writes for one row alone."""
    if net.config.is_encoder_decoder:
        memory = BaseModelOutput(last_hidden_state=row[None])
        inputs = {"encoder_outputs": memory, "decoder_input_ids": torch.tensor([prefix])}
    else:
        prefix, inputs = row, {"input_ids": torch.tensor([row])}
    ids = net.generate(
        **inputs,
        attention_mask=torch.ones(1, len(row), dtype=torch.long),
        num_beams=search.beams,
        max_new_tokens=cap,
        suppress_tokens=list(search.banned) or None,
        renormalize_logits=True,
    )[0, len(prefix) :].tolist()
    return Output(ids[:-1], cut=False) if ids[-1] == END else Output(ids, cut=True)


def stock_rows(net, rows, caps, search, **options):
    return [stock(net, row, cap, search, **options) for row, cap in zip(rows, caps, strict=True)]


@pytest.mark.parametrize("beams", [1, 2, 4])
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.slow
def test_a_batch_equals_generate_on_each_row_alone(family, beams):
    net, rows, search = network(family), sources(family), Search(beams, END, PAD)
    outputs = ours(net, rows, CAPS, search)
    assert outputs == stock_rows(net, rows, CAPS, search)
    assert {output.cut for output in outputs} == {True, False}
    assert len({len(output.ids) for output in outputs}) >= 3


@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.slow
def test_outputs_that_outgrow_the_room_in_the_cache_equal_generate(beams):
    net, rows, caps = network("t5"), sources("t5"), [40, 5, 22, 40, 19, 2, 37, 30]
    search = Search(beams, END, PAD, banned=(END,))
    outputs = ours(net, rows, caps, search)
    assert [len(output.ids) for output in outputs] == caps
    assert outputs == stock_rows(net, rows, caps, search)


@pytest.mark.parametrize("half", [False, True])
@pytest.mark.parametrize("family", ["m2m_100", "t5"])
def test_the_tuned_steppers_score_as_the_stock_layers_do(family, half, monkeypatch):
    def scores():
        with torch.autocast("cpu", enabled=half):
            outputs = ours(network(family), sources(family), [3] * 8, Search(3, END, PAD))
        return [output.score for output in outputs]

    with network(family).get_decoder().register_forward_pre_hook(lambda *_: pytest.fail("stock layers")):
        tuned = scores()
    monkeypatch.setenv("COUPLE_STOCK_LAYERS", "1")
    assert tuned == pytest.approx(scores(), abs=0.1 if half else 1e-4)


def test_one_row_of_four_goes_on_with_four_beams():
    net, rows, search = network("m2m_100"), sources("m2m_100")[:4], Search(4, END, PAD, banned=(END,))
    assert ours(net, rows, [1, 1, 6, 1], search) == stock_rows(net, rows, [1, 1, 6, 1], search)


@pytest.mark.parametrize("family", ["marian", "t5"])
def test_a_prefix_of_the_start_token_alone(family):
    net, rows, search = network(family), sources(family), Search(3, END, PAD)
    assert ours(net, rows, CAPS, search, [START]) == stock_rows(net, rows, CAPS, search, prefix=[START])


@pytest.mark.parametrize("beams", [1, 4])
@pytest.mark.parametrize("family", ["m2m_100", "llama"])
@pytest.mark.slow
def test_banned_tokens_are_never_written(family, beams):
    net, rows = network(family), sources(family)
    free = ours(net, rows, CAPS, Search(beams, END, PAD))
    search = Search(beams, END, PAD, banned=tuple({output.ids[0] for output in free if output.ids}))
    outputs = ours(net, rows, CAPS, search)
    assert outputs == stock_rows(net, rows, CAPS, search)
    assert search.banned
    assert not any(token in search.banned for output in outputs for token in output.ids)


@pytest.mark.parametrize(("family", "targets"), [("m2m_100", ["k_proj", "v_proj"]), ("t5", ["q", "v"])])
def test_adapters_take_part(family, targets):
    net, rows, search = copy.deepcopy(network(family)), sources(family), Search(4, END, PAD)
    plain = ours(net, rows, CAPS, search)
    inject_adapter_in_model(LoraConfig(r=2, target_modules=targets, init_lora_weights=False), net)
    assert plain != ours(net, rows, CAPS, search) == stock_rows(net, rows, CAPS, search)


@pytest.mark.parametrize("family", ["bart", "gpt2"])
def test_a_generation_config_has_no_effect_and_nothing_is_printed(family, caplog, recwarn, monkeypatch):
    net, rows, search = copy.deepcopy(network(family)), sources(family), Search(4, END, PAD)
    expected = stock_rows(net, rows, CAPS, search)
    net.generation_config.update(
        do_sample=True, forced_bos_token_id=7, forced_eos_token_id=END, max_length=4, no_repeat_ngram_size=1
    )
    monkeypatch.setattr(transformers.logging.get_logger(), "propagate", True)
    recwarn.clear()
    caplog.clear()
    with caplog.at_level(logging.WARNING):
        assert ours(net, rows, CAPS, search) == expected
    assert not caplog.records
    assert not recwarn.list


def test_a_model_in_training_decodes_without_dropout_and_keeps_its_modes():
    net, rows, search = copy.deepcopy(network("t5")), sources("t5"), Search(2, END, PAD)
    expected = ours(net, rows, CAPS, search)
    net.train().get_encoder().eval()
    modes = [module.training for module in net.modules()]
    assert ours(net, rows, CAPS, search) == expected
    assert [module.training for module in net.modules()] == modes


@pytest.mark.parametrize("family", ["bart", "mbart", "marian"])
def test_an_output_is_cut_where_the_positions_end(family):
    (output,) = ours(network(family), sources(family)[:1], [500], Search(2, END, PAD, banned=(END,)))
    assert (len(output.ids), output.cut) == (POSITIONS - 1, True)


def test_each_prompt_has_the_positions_that_it_leaves():
    prompts = [[4] * 3, [4] * (POSITIONS + 1), [4] * POSITIONS, [4] * 20]
    outputs = continue_prompts(network("gpt2"), prompts, [500] * 4, Search(2, END, PAD, banned=(END,)))
    assert [len(output.ids) for output in outputs] == [POSITIONS - 2, 0, 1, POSITIONS - 19]
    assert all(output.cut for output in outputs)


def test_a_model_whose_padding_is_its_end_token():
    net, rows, search = network("gpt2"), sources("gpt2"), Search(4, END, pad=END)
    assert ours(net, rows, CAPS, search) == stock_rows(net, rows, CAPS, search)


def test_no_rows():
    search = Search(4, END, PAD)
    assert decode(network("t5"), torch.zeros(0, 3, WIDTH), torch.zeros(0, 3), [START], [], search) == []
    assert continue_prompts(network("gpt2"), [], [], search) == []


def test_the_cap_fits_real_translations_even_from_words_to_bytes(real_data):
    english, czech = (
        (real_data / "multi30k" / f"val.{language}").read_text("utf-8").splitlines()
        for language in ("en", "cs")
    )
    pairs = [(len(en.split()), len(cs.encode())) for en, cs in zip(english, czech, strict=True)]
    ratio = sum(size for _, size in pairs) / sum(words for words, _ in pairs)
    assert all(size < length_cap(words, ratio) for words, size in pairs)
    assert not all(size < length_cap(words) for words, size in pairs)
