"""Models with a chat template, against plain transformers."""

import shutil

import pytest
import torch
import transformers as hf
from torch.nn.functional import cross_entropy

import couple
from couple.families.chat import with_chat
from couple.models.build.system import plain_system
from couple.models.framing import ModelTokenizer
from couple.pretrained.files import ModelFiles
from couple.pretrained.source import Source
from couple.spec.schema import ModelSpec
from couple.translate.engine import TorchEngine
from couple.translate.translator import Translator
from langbins.directions import Direction
from langbins.errors import InputError
from langbins.store.cleaning import normalise
from tests import tiny
from tests.shipping import exported, run_snippet
from tests.short import length_cap
from tests.systems import TEXTS, batch_of, derived, fit, opened, pretrained, untrained

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_outputs")]

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT = "Into {target_name}: {source}"
SOURCES, TARGET = [TEXTS["en"][row] for row in (14, 0, 46)], TEXTS["de"][14]
EN_DE = Direction("en", "de")


def place_of(name):
    return str(tiny.folder(name)) if name in tiny.LLMS else name


def plain(name, prompt=PROMPT):
    return plain_system(ModelSpec.model_validate({"from": place_of(name), "prompt": prompt}), ["en"], ["de"])


def turn_ids(tokenizer, source, *answer):
    turns = [{"role": "user", "content": f"Into German: {source}"}]
    turns += [{"role": "assistant", "content": text} for text in answer]
    options = {"add_generation_prompt": not answer, "enable_thinking": False}
    return tokenizer.apply_chat_template(turns, **options)["input_ids"]


def stock(place):
    is_seq2seq = hf.AutoConfig.from_pretrained(place).is_encoder_decoder
    auto = hf.AutoModelForSeq2SeqLM if is_seq2seq else hf.AutoModelForCausalLM
    return auto.from_pretrained(place, dtype=torch.float32), hf.AutoTokenizer.from_pretrained(place)


@torch.no_grad()
def stock_loss(net, batch):
    named = {"decoder_input_ids": batch.written} if net.config.is_encoder_decoder else {}
    logits = net(batch.source if named else batch.written, **named).logits[0, -len(batch.labels) :]
    return cross_entropy(logits, batch.labels, reduction="sum", label_smoothing=0.1)


@pytest.mark.parametrize("name", [*tiny.LLMS, SMOL])
@torch.no_grad()
def test_ids_loss_and_batched_output_are_those_of_transformers(name):
    system, (net, tokenizer) = plain(name), stock(place_of(name))
    batch, control = batch_of(system, "en:de", rows=[14]), system.models["anchor"].config.control
    if net.config.is_encoder_decoder:
        assert batch.source[0].tolist() == turn_ids(tokenizer, SOURCES[0])
        assert tokenizer.decode(batch.labels) == f"{TARGET}<end_of_turn>"
    else:
        whole = turn_ids(tokenizer, SOURCES[0], TARGET)
        assert batch.written[0].tolist() == whole[: batch.written.shape[1]]
        assert batch.labels[-1] in whole[batch.written.shape[1] :][:2]
        assert tokenizer.decode(batch.labels[:-1]).strip() == TARGET
    torch.testing.assert_close(system(batch, 0.1)[0], stock_loss(net, batch), rtol=1e-5, atol=0)

    codec, expected = system.router.tokenizers["anchor"], []
    sources = SOURCES[:2] if name == SMOL else SOURCES
    for source in sources:
        ids = torch.tensor([turn_ids(tokenizer, source)])
        options = {"max_new_tokens": length_cap(len(codec.source.encode([source])[0])), "do_sample": False}
        ends = [control.end, *control.other_ends]
        output = net.generate(ids, attention_mask=torch.ones_like(ids), eos_token_id=ends, **options)[0]
        expected.append(
            normalise(codec.target.decode(output[1 if net.config.is_encoder_decoder else ids.shape[1] :]))
        )
    translator = Translator(system.router, TorchEngine(system))
    assert translator.translate(sources, "en", "de", beams=1, protect=False) == expected
    assert len(set(expected)) > 1


@pytest.mark.parametrize(
    ("name", "ends"),
    [
        ("qwen3", ["<|im_end|>", "<|endoftext|>"]),
        ("gemma3", ["<end_of_turn>", "<eos>"]),
        ("llama_chat", ["</s>"]),
    ],
)
def test_an_output_stops_at_the_end_of_the_turn_or_text(name, ends):
    system = plain(name)
    model, framing = system.models["anchor"], system.router.framing(EN_DE, system.router.route_for(EN_DE))
    source = framing.source.around(framing.encoder.source.encode(SOURCES[:1])[0])
    for end in model.tokenizer.convert_tokens_to_ids(ends):
        calls = []

        def end_third(module, inputs, logits, end=end, calls=calls):
            calls.append(None)
            logits[..., end] += 1000 * (len(calls) == 3)

        with model.net.get_output_embeddings().register_forward_hook(end_third):
            [output] = TorchEngine(system).generate(framing, [source], [9], 1)
        assert (len(output.ids), output.cut) == (2, False)


@pytest.mark.parametrize("name", tiny.LLMS)
def test_text_never_becomes_a_token_of_the_template(name):
    tokenizer = tokenizer_with(place_of(name))
    added = tokenizer.tokenizer.added_tokens_encoder
    text = "a " + " b".join([*added, "<think>", "[/INST]", "{source}"])
    for codec in (tokenizer.source, tokenizer.target):
        [ids] = codec.encode([text])
        assert set(ids).isdisjoint(added.values())
        assert codec.decode(ids).strip() == text


def tokenizer_with(place, template=None, prompt=None):
    assets = ModelFiles.published(Source(name=place))
    assets.tokenizer.chat_template = template or assets.tokenizer.chat_template
    control = assets.family.control_tokens(assets, {}, ["en"], ["de"], prompt)
    return ModelTokenizer(with_chat(control, assets, prompt), assets.tokenizer)


TURN = "<|im_start|>{{ turn.role }}\n%s<|im_end|>"
STRUCTURED = """{% if turn.role == 'assistant' %}{{ turn.content }}{% elif turn.content is string %}\
{{ raise_exception('no text') }}{% else %}{% set names = {'is': 'Icelandic', 'sw': 'Swahili'} %}\
{% set asked = turn.content[0] %}{{ names[asked.source_lang_code] }} ({{ asked.source_lang_code }}) to \
{{ names[asked.target_lang_code] }} ({{ asked.target_lang_code }}): {{ asked.text }}{% endif %}"""


@pytest.mark.parametrize(
    ("content", "generation", "prompt", "before", "after"),
    [
        (STRUCTURED, "", None, "English (en) to Livonian (liv): ", ""),
        (
            "{{ turn.content }}",
            "<think>\n",
            "Swahili {{{target_name}}} ",
            "Swahili {Livonian} ",
            "<think>\n\n</think>\n\n",
        ),
        ("{{ strftime_now('%Y') }}: {{ turn.content }}", "", "", "2024: ", "2024:"),
    ],
    ids=["languages as fields", "always thinks", "dated, with a header for the answer"],
)
def test_unusual_templates(content, generation, prompt, before, after):
    start = "<|im_start|>assistant\n"
    template = f"{{% for turn in messages %}}{TURN % content}{{% endfor %}}"
    template += f"{{% if add_generation_prompt %}}{{{{ {start + generation!r} }}}}{{% endif %}}"
    tokenizer = tokenizer_with(place_of("qwen3"), template, prompt)
    ids = tokenizer.request("en", "liv").around(tokenizer.source.encode(["Hund"])[0])
    assert tokenizer.tokenizer.decode(ids) == f"<|im_start|>user\n{before}Hund<|im_end|>{start}{after}"


def test_a_template_that_fails_is_left_out_with_a_warning(tmp_path, capsys):
    folder = shutil.copytree(tiny.folder("qwen3"), tmp_path / "model")
    (folder / "chat_template.jinja").write_text("{{ raise_exception('no') }}")
    assert plain(str(folder)).models["anchor"].config.control.chat is None
    assert "chat template renders no question" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("gemma3", {"train": "lora", "lora_rank": 2}),
        ("gemma2", {"train": "all", "vocabulary": ["extend", "trim"]}),
        ("qwen3", {"train": "lora", "lora_rank": 2, "vocabulary": ["extend", "trim"]}),
        ("t5gemma", {"train": "all", "vocabulary": "extend"}),
        ("llama_chat", {"train": "lora", "lora_rank": 2}),
    ],
)
def test_a_trained_model_learns_and_exports(tmp_path, name, keys):
    models = {"anchor": pretrained(place_of(name), reads=["en"], writes=["liv"], **keys)}
    before = untrained(models, "en:liv")
    run = fit(tmp_path / "run", models, "en:liv", steps=4, lr=0.01, gradient_checkpointing=True)
    system = opened(run)
    batch = batch_of(system, "en:liv", rows=[14])
    with torch.no_grad():
        loss = system(batch, 0.1)[0]
        assert loss < before.eval()(batch, 0.1)[0]

    couple.export(run, tmp_path / "export", format="transformers")
    net, tokenizer = stock(tmp_path / "export")
    torch.testing.assert_close(stock_loss(net, batch), loss, rtol=1e-4, atol=0)
    asked = f"Translate this English text into Livonian. Reply with the translation only.\n\n{SOURCES[0]}"
    turn = "[INST] " if name == "llama_chat" else "user\n"
    assert turn + asked in tokenizer.decode([*batch.source[0], *batch.written[0]])
    ours, theirs = (
        couple.load(each).translate(SOURCES, "en", "liv", beams=2) for each in (run, tmp_path / "export")
    )
    assert ours == theirs


def test_a_language_is_derived_from_t5gemma(tmp_path):
    models = {"anchor": pretrained(place_of("t5gemma"), reads=["en"], writes=["de"]), "liv": derived("liv")}
    run = fit(tmp_path / "run", models, "en:liv liv:de", steps=8, lr=0.003)
    assert len(couple.load(run).translate(TEXTS["liv"][:2], "liv", "de", beams=2)) == 2
    before, after = untrained(models, "en:liv liv:de").eval(), opened(run)
    for direction in ("en:liv", "liv:de"):
        batch = batch_of(after, direction, rows=range(48))
        assert after(batch)[0] < before(batch)[0]
    with pytest.raises(InputError, match=r"CTranslate2 cannot hold.*T5Gemma"):
        couple.export(run, tmp_path / "export", format="ctranslate2", route="anchor:liv")


@pytest.mark.parametrize("name", ["llama_chat", "qwen3", "gemma2", "gemma3"])
def test_ctranslate2_and_the_cards_code_give_the_runs_output(tmp_path, name):
    models = {"anchor": pretrained(place_of(name), reads=["en"], writes=["de"], train="lora", lora_rank=2)}
    run = fit(tmp_path / "run", models, "en:de", steps=1)
    folder = exported(run, tmp_path / "export", "ctranslate2")
    ours, theirs = (
        couple.load(each).translate(SOURCES, "en", "de", beams=1, protect=False) for each in (run, folder)
    )
    assert ours == theirs
    start = normalise(run_snippet(folder, SOURCES[0], beam_size="beam_size=1, max_length=8")).rstrip("\ufffd")
    assert start
    assert ours[0].startswith(start)
