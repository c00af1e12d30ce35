"""Decoder-only architectures that differ in their head or their cache, against plain transformers."""

import pytest
import torch
import transformers as hf
from torch.nn.functional import cross_entropy

import couple
from couple.decoding.search import Search
from couple.models.writer import Sources
from langbins.errors import InputError
from tests import tiny
from tests.prefixes import assert_as_in_transformers
from tests.systems import batch_of, logits_of, pretrained, spec_of, untrained

LINEAR = {
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 2,
}
ARCHITECTURES = {
    "cohere": {"logit_scale": 0.25},
    "granite": {"logits_scaling": 4.0},
    "phi": {},  # a head with a bias
    "opt": {"ffn_dim": 48, "word_embed_proj_dim": 16},
    "bloom": {},  # no positions
    "hunyuan_v1_dense": {},
    "qwen3_moe": {"num_experts": 3, "num_experts_per_tok": 2, "moe_intermediate_size": 8},
    "qwen3_5_text": LINEAR | {"layer_types": ["linear_attention", "full_attention"]},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "mamba": {"state_size": 4},
    "rwkv": {"attention_hidden_size": 32},  # no cache of the usual kind
}
PER_LAYER = {"hidden_size_per_layer_input": 4, "vocab_size_per_layer_input": 512, "global_head_dim": 8}
PER_LAYER |= {"layer_types": ["sliding_attention", "full_attention"]}
# It multiplies the embeddings that it looks up, and not those that it is given.
MULTIPLIED = {"embedding_multiplier": 2.0, "mamba_d_ssm": 16, "mamba_n_heads": 2, "mamba_d_state": 4}


def saved(architecture, folder, **settings):
    tokenizer = hf.AutoTokenizer.from_pretrained(tiny.folder("gpt2"))
    ids = dict.fromkeys(["bos_token_id", "eos_token_id", "pad_token_id"], tokenizer.eos_token_id)
    config = hf.AutoConfig.for_model(
        architecture, vocab_size=len(tokenizer), **tiny.LLM_SHAPE | ids | settings
    )
    torch.manual_seed(0)
    net = hf.AutoModelForCausalLM.from_config(config).eval()
    for name, weight in net.named_parameters():
        if weight.ndim > 1 or name == "lm_head.bias":
            torch.nn.init.normal_(weight, std=0.3)
    net.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return net


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.slow
def test_loss_gradients_and_batched_beams_are_those_of_transformers(tmp_path, architecture):
    net = saved(architecture, tmp_path, **ARCHITECTURES[architecture])
    models = {"anchor": pretrained(str(tmp_path), train=["embeddings", "decoder", "adapters"], lora_rank=2)}
    system = untrained(models, "en:de").eval()
    batch, model = batch_of(system, "en:de"), system.models["anchor"]
    logits = net(batch.written, use_cache=False).logits.flatten(0, 1)[batch.places]
    ours, theirs = (
        system(batch, 0.1)[0],
        cross_entropy(logits, batch.labels, reduction="sum", label_smoothing=0.1),
    )
    torch.testing.assert_close(ours, theirs)
    (ours + theirs).backward()
    for own, other in zip(
        *(each.get_output_embeddings().parameters() for each in (model.net, net)), strict=True
    ):
        torch.testing.assert_close(own.grad, other.grad, rtol=1e-3, atol=1e-3)
    assert any(each.grad.any() for name, each in model.named_parameters() if "lora_B" in name)

    prompts = [row[:length] for row, length in zip(batch.written, (9, 4, 9), strict=True)]
    end = model.config.control.end
    outputs = model.writer.generate(
        Sources([row.numpy() for row in prompts], None), (), [5] * 3, Search(2, end, end)
    )
    for prompt, output in zip(prompts, outputs, strict=True):
        mask = torch.ones_like(prompt[None])
        expected = net.generate(
            prompt[None], attention_mask=mask, num_beams=2, max_new_tokens=5, use_cache=False
        )
        assert [*output.ids, *[end] * (not output.cut)] == expected[0, len(prompt) :].tolist()


@pytest.mark.parametrize("architecture", [name for name in ARCHITECTURES if name != "opt"])
def test_a_prefix_gives_the_loss_and_the_beams_of_transformers(tmp_path, architecture):
    net = saved(architecture, tmp_path, **ARCHITECTURES[architecture])
    models = {"anchor": pretrained(str(tmp_path), languages=["de"]), "reader": pretrained("bert")}
    assert_as_in_transformers(untrained(models, "en:de"), net)


@pytest.mark.parametrize(
    ("architecture", "settings", "reason"),
    [
        ("opt", ARCHITECTURES["opt"], "not as wide as its layers"),
        ("gemma4_text", PER_LAYER, "each of its layers looks up the tokens"),
        ("falcon_h1", MULTIPLIED, "treats embeddings differently"),
    ],
)
def test_check_refuses_to_couple_a_model_that_takes_no_prefix(tmp_path, architecture, settings, reason):
    saved(architecture, tmp_path, **settings)
    models = {"writer": pretrained(str(tmp_path), languages=["de"]), "reader": pretrained("bert")}
    for order in (iter, reversed):
        with pytest.raises(InputError, match=f"models.writer: .* cannot take .*{reason}"):
            couple.check(spec_of(dict(order(models.items())), "en:de"))


def test_embeddings_in_every_layer_forbid_another_vocabulary(tmp_path):
    saved("gemma4_text", tmp_path, **PER_LAYER)
    with pytest.raises(InputError, match="embeddings in every layer"):
        untrained({"anchor": pretrained(str(tmp_path), train="all", vocabulary="trim")}, "en:de")


def test_a_head_that_is_not_understood_is_refused(tmp_path, monkeypatch):
    saved("llama", tmp_path)
    forward = hf.LlamaForCausalLM.forward

    def bent(self, **inputs):
        output = forward(self, **inputs)
        output.logits = output.logits.relu()
        return output

    monkeypatch.setattr(hf.LlamaForCausalLM, "forward", bent)
    with pytest.raises(InputError, match="logits are more than a linear map"):
        untrained({"anchor": pretrained(str(tmp_path), train="all")}, "en:de")


@pytest.mark.parametrize(
    ("wrapper", "text", "vision"),
    [
        ("mistral3", {"model_type": "mistral"}, {"model_type": "pixtral", "num_hidden_layers": 1}),
        ("qwen3_5", ARCHITECTURES["qwen3_5_text"], {"depth": 1, "num_heads": 2, "out_hidden_size": 32}),
    ],
)
@torch.no_grad()
def test_a_multimodal_model_gives_its_language_model(tmp_path, wrapper, text, vision):
    tokenizer = hf.AutoTokenizer.from_pretrained(tiny.folder("gpt2"))
    config = hf.AutoConfig.for_model(
        wrapper,
        text_config=tiny.LLM_SHAPE | text | {"vocab_size": len(tokenizer)},
        vision_config=vision | {"hidden_size": 64, "intermediate_size": 8},
    )
    net = hf.AutoModelForImageTextToText.from_config(config).eval()
    net.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    system = untrained({"anchor": pretrained(str(tmp_path), train="all")}, "en:de")
    batch = batch_of(system, "en:de")
    torch.testing.assert_close(
        logits_of(system, "en:de"), net(batch.written).logits.flatten(0, 1)[batch.places]
    )
    assert not [name for name in system.trainable() if "vis" in name]
