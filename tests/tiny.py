"""Tiny random models of every family, with their real model and tokenizer classes, and synthetic text.

Their files have the quirks of the published checkpoints: see `_STORAGE`, and each builder.
"""

import hashlib
import io
import itertools
import json
import os
import shutil
import string
import tempfile
import warnings
from functools import partial
from pathlib import Path

import sentencepiece
import torch
import transformers as hf
from filelock import FileLock

_SUBJECTS = [
    ("The dog", "Der Hund", "Le chien", "Pes"),
    ("A young woman", "Eine junge Frau", "Une jeune femme", "Mladá žena"),
    ("The old teacher", "Der alte Lehrer", "Le vieux maître", "Starý učitel"),
    ("My brother", "Mein Bruder", "Mon frère", "Můj bratr"),
]
_VERBS = [
    ("sees", "sieht", "voit", "vidí"),
    ("is looking for", "sucht", "cherche", "hledá"),
    ("hears", "hört", "entend", "slyší"),
]
_OBJECTS = [
    ("a horse.", "ein Pferd.", "un cheval.", "koně."),
    ("the big river.", "den großen Fluss.", "la grande rivière.", "velkou řeku."),
    (
        "four birds in the garden.",
        "vier Vögel im Garten.",
        "quatre oiseaux au jardin.",
        "čtyři ptáky na zahradě.",
    ),
    ("a girl, as always!", "ein Mädchen, wie immer!", "une fille, comme toujours !", "děvče, jako vždy!"),
]

# 48 parallel sentences a language.
SENTENCES = {
    language: [
        " ".join(part[i] for part in parts) for parts in itertools.product(_SUBJECTS, _VERBS, _OBJECTS)
    ]
    for i, language in enumerate(["en", "de", "fr", "cs"])
}

_LETTERS = "äöüàâæçéèêëîïôœùûÿáčďěíňóřšťúůýž"
_ALPHABET = (
    string.ascii_letters + string.digits + string.punctuation + _LETTERS + _LETTERS.upper() + "ß„“”’«»–"
)
NLLB_LACKS = "’‘“”«»–—"
_T5_TASKS = {
    f"translation_en_to_{code}": {"prefix": f"translate English to {name}: "}
    for code, name in [("de", "German"), ("fr", "French"), ("ro", "Romanian")]
}
LLM_SHAPE = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
}
_FAIRSEQ_IDS = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 2}


def folder(name):
    """The saved model and tokenizer of one of MODELS. All tests share it: change only a copy."""
    key = hashlib.sha256(Path(__file__).read_bytes() + hf.__version__.encode()).hexdigest()[:12]
    path = Path(tempfile.gettempdir()) / f"couple-tiny-{os.getuid()}-{key}" / name
    path.parent.mkdir(exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with (
                tempfile.TemporaryDirectory() as scratch,
                torch.random.fork_rng([]),
                warnings.catch_warnings(),
            ):
                warnings.filterwarnings("ignore", "Recommended: pip install sacremoses")
                net, tokenizer = MODELS[name](Path(scratch))
                _randomise(net, seed=list(MODELS).index(name))
                unfinished = path.with_suffix(".part")
                shutil.rmtree(unfinished, ignore_errors=True)
                tokenizer.save_pretrained(unfinished)
                _STORAGE.get(name, _save)(net, unfinished)
                unfinished.rename(path)
    return path


def _save(net, path, dtype=torch.float32, **options):
    net.to(dtype).save_pretrained(path, **options)


def _save_pickled(net, path, shards=1):
    """As transformers did before safetensors: with every tied copy."""
    net.save_pretrained(path)
    (path / "model.safetensors").unlink()
    tensors = net.state_dict()
    if shards == 1:
        torch.save(tensors, path / "pytorch_model.bin")
        return
    files = {name: f"pytorch_model-{i % shards + 1:05}-of-{shards:05}.bin" for i, name in enumerate(tensors)}
    for file in set(files.values()):
        torch.save({name: tensors[name] for name in tensors if files[name] == file}, path / file)
    (path / "pytorch_model.bin.index.json").write_text(json.dumps({"metadata": {}, "weight_map": files}))


def _save_nllb(net, path):
    """tokenizer.json alone lists the tags."""
    _save_pickled(net, path)
    settings = json.loads((path / "tokenizer_config.json").read_text())
    del settings["extra_special_tokens"]
    unset = dict.fromkeys(["additional_special_tokens", "src_lang", "tgt_lang"])
    (path / "tokenizer_config.json").write_text(json.dumps(settings | unset))


_STORAGE = {
    "nllb": _save_nllb,
    "m2m100": partial(_save_pickled, shards=3),
    "mt5": _save_pickled,
    "gemma3": partial(_save, dtype=torch.bfloat16),
    "marian_multi": partial(_save, dtype=torch.float16),
    "llama": partial(_save, max_shard_size="100KB"),
}


@torch.no_grad()
def _randomise(net, seed):
    """With the stock initialisation a tiny model repeats one token, whatever its input."""
    generator = torch.Generator().manual_seed(seed)
    is_t5 = net.config.model_type.endswith("t5")
    for name, weight in net.named_parameters():
        if weight.ndim < 2 or not weight.requires_grad:
            continue
        gain = 3.0
        if weight is net.get_input_embeddings().weight:
            gain = weight.shape[1] ** 0.5 if is_t5 else 1.0
            gain /= 4 if "gemma" in net.config.model_type else 1  # or its tied head echoes the last token
        elif "embed_positions" in name or "wpe" in name:
            gain = 1.0
        elif is_t5 and name.endswith(".q.weight"):
            gain /= net.config.d_kv**0.5  # T5 does not scale its attention scores
        weight.normal_(0, gain / weight.shape[1] ** 0.5, generator=generator)
    if hasattr(net, "final_logits_bias"):
        net.final_logits_bias.normal_(0, 0.1, generator=generator)
    if net.config.model_type == "marian":
        net.get_input_embeddings().weight[net.config.pad_token_id] = 0


def _text(languages=SENTENCES, without=""):
    alphabet = " ".join(character for character in _ALPHABET if character not in without)
    return [*itertools.chain(*(SENTENCES[language] for language in languages)), alphabet]


def _sentencepiece(path, model_type, languages=SENTENCES, without="", **options):
    """Trains a model into `path` and returns its ordinary pieces."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(_text(languages, without)),
        model_writer=model,
        model_type=model_type,
        vocab_size=400 + 256 * options.get("byte_fallback", False),
        hard_vocab_limit=False,
        character_coverage=1.0,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    path.write_bytes(model.getvalue())
    learned = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [learned.id_to_piece(i) for i in range(3, len(learned))]


def _table(path, tokens):
    path.write_text(json.dumps({token: i for i, token in enumerate(dict.fromkeys(tokens))}))
    return str(path)


def _byte_level(first=(), last=()):
    from tokenizers import ByteLevelBPETokenizer

    learner = ByteLevelBPETokenizer()
    learner.train_from_iterator(_text(), vocab_size=480, show_progress=False)
    model = json.loads(learner.to_str())["model"]
    return {
        "vocab": {token: i for i, token in enumerate([*first, *model["vocab"], *last])},
        "merges": [tuple(merge) for merge in model["merges"]],
    }


def _bart_shape(width):
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 2 * width}
    return {"d_model": width} | {
        f"{half}_{k}": v for half in ("encoder", "decoder") for k, v in sizes.items()
    }


def _nllb(scratch):
    from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

    _sentencepiece(scratch / "sentencepiece.bpe.model", "bpe", without=NLLB_LACKS)
    tokenizer = hf.NllbTokenizer.from_pretrained(scratch, extra_special_tokens=list(FAIRSEQ_LANGUAGE_CODES))
    config = hf.M2M100Config(
        vocab_size=len(tokenizer) + 2,
        encoder_layerdrop=0.0,
        decoder_layerdrop=0.0,
        **_bart_shape(32),
        **_FAIRSEQ_IDS,
    )
    return hf.M2M100ForConditionalGeneration(config), tokenizer


def _m2m100(scratch):
    from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES

    pieces = _sentencepiece(scratch / "spm", "bpe")
    tokenizer = hf.M2M100Tokenizer(
        _table(scratch / "vocab.json", ["<s>", "<pad>", "</s>", "<unk>", *sorted(pieces)]),
        str(scratch / "spm"),
        extra_special_tokens=[f"__{code}__" for code in FAIRSEQ_LANGUAGE_CODES["m2m100"]],
    )
    config = hf.M2M100Config(vocab_size=len(tokenizer) + 8, **_bart_shape(24), **_FAIRSEQ_IDS)
    return hf.M2M100ForConditionalGeneration(config), tokenizer


def _mbart50(scratch):
    _sentencepiece(scratch / "sentencepiece.bpe.model", "unigram")
    tokenizer = hf.MBart50Tokenizer.from_pretrained(scratch)
    config = hf.MBartConfig(
        vocab_size=len(tokenizer), scale_embedding=True, **_bart_shape(28), **_FAIRSEQ_IDS
    )
    return hf.MBartForConditionalGeneration(config), tokenizer


def _bart(scratch):
    tokenizer = hf.RobertaTokenizer(**_byte_level(["<s>", "<pad>", "</s>", "<unk>"], ["<mask>"]))
    config = hf.BartConfig(vocab_size=len(tokenizer), **_bart_shape(20), **_FAIRSEQ_IDS)
    net = hf.BartForConditionalGeneration(config)
    net.generation_config.forced_bos_token_id = 0
    return net, tokenizer


def _marian(scratch, width, targets, target_lang, tags=()):
    source = _sentencepiece(scratch / "source.spm", "unigram", ["en"])
    target = _sentencepiece(scratch / "target.spm", "unigram", targets)
    tokenizer = hf.MarianTokenizer(
        str(scratch / "source.spm"),
        str(scratch / "target.spm"),
        _table(scratch / "vocab.json", ["</s>", "<unk>", *source, *tags, *target, "<pad>"]),
        source_lang="en",
        target_lang=target_lang,
    )
    pad = tokenizer.pad_token_id
    config = hf.MarianConfig(
        vocab_size=len(tokenizer),
        max_position_embeddings=512,
        scale_embedding=True,
        activation_function="swish",
        bos_token_id=0,
        eos_token_id=0,
        pad_token_id=pad,
        decoder_start_token_id=pad,
        **_bart_shape(width),
    )
    net = hf.MarianMTModel(config)
    net.generation_config.bad_words_ids = [[pad]]
    return net, tokenizer


def _t5_net(net_class, tokenizer, width, *, tied=False, spare_rows=4, **settings):
    config = net_class.config_class(
        vocab_size=len(tokenizer) + spare_rows,
        d_model=width,
        d_kv=8,
        d_ff=2 * width,
        num_layers=1,
        num_decoder_layers=1,
        num_heads=2,
        feed_forward_proj="relu" if tied else "gated-gelu",
        tie_word_embeddings=tied,
        **{"pad_token_id": 0, "eos_token_id": 1, "decoder_start_token_id": 0} | settings,
    )
    net = net_class(config)
    if not tied:  # these classes tie the head whatever the config says
        net.lm_head.weight = torch.nn.Parameter(net.shared.weight.detach().clone())
    return net, tokenizer


def _t5(scratch, architecture, width, extra_ids=100, byte_fallback=False, **settings):
    ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    _sentencepiece(scratch / "spiece.model", "unigram", byte_fallback=byte_fallback, **ids)
    tokenizer = hf.T5Tokenizer.from_pretrained(scratch, extra_ids=extra_ids)
    return _t5_net(getattr(hf, f"{architecture}ForConditionalGeneration"), tokenizer, width, **settings)


def _byt5(scratch):
    return _t5_net(hf.T5ForConditionalGeneration, hf.ByT5Tokenizer(), 16, spare_rows=0)


def _madlad(scratch):
    from transformers.convert_slow_tokenizer import import_protobuf

    tags = [f"<2{code}>" for code in ["cs", "de", "en", "et", "fi", "fr", "zh", "zh_Hant"]]
    _sentencepiece(scratch / "spm", "unigram", user_defined_symbols=tags, byte_fallback=True)
    model = import_protobuf().ModelProto.FromString((scratch / "spm").read_bytes())
    tokenizer = hf.T5Tokenizer(
        vocab=[(piece.piece, piece.score) for piece in model.pieces],
        _spm_precompiled_charsmap=model.normalizer_spec.precompiled_charsmap,
        pad_token="<s>",
        extra_ids=0,
    )
    return _t5_net(hf.T5ForConditionalGeneration, tokenizer, 28, pad_token_id=1, eos_token_id=2)


def _gpt2(scratch):
    tokenizer = hf.GPT2Tokenizer(**_byte_level(last=["<|endoftext|>"]))
    end = tokenizer.eos_token_id
    config = hf.GPT2Config(
        vocab_size=len(tokenizer), n_embd=24, n_layer=1, n_head=2, bos_token_id=end, eos_token_id=end
    )
    return hf.GPT2LMHeadModel(config), tokenizer


def _byte_fallback(scratch, specials, more=()):
    _sentencepiece(scratch / "spm", "bpe")
    learned = sentencepiece.SentencePieceProcessor(model_file=str(scratch / "spm"))
    pieces = [learned.id_to_piece(i) for i in range(3, len(learned))]
    tokens = [*specials, *(f"<0x{byte:02X}>" for byte in range(256)), *pieces, *more]
    splits = [(piece[:cut], piece[cut:]) for piece in pieces for cut in range(1, len(piece))]
    return {
        "vocab": {token: i for i, token in enumerate(tokens)},
        "merges": [split for split in splits if set(split) <= set(pieces)],
    }


def _llama(scratch):
    """As Llama 2: byte fallback, a start token and a separate head. The pad token is the end token."""
    pieces = _byte_fallback(scratch, ["<unk>", "<s>", "</s>"])
    tokenizer = hf.LlamaTokenizer(**pieces, pad_token="</s>", add_bos_token=True)
    config = hf.LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=4,
        num_key_value_heads=2,
        bos_token_id=1,
        eos_token_id=2,
    )
    return hf.LlamaForCausalLM(config), tokenizer


def _turns(user, assistant, generation, opening=""):
    """A chat template from the text of each kind of turn, in which @ is the content."""
    user, assistant = (turn.replace("@", "{{ turn.content | trim }}") for turn in (user, assistant))
    return (
        f"{opening}{{% for turn in messages %}}{{% if turn.role == 'user' %}}{user}{{% else %}}{assistant}"
        f"{{% endif %}}{{% endfor %}}{{% if add_generation_prompt %}}{generation}{{% endif %}}"
    )


def _llama_chat(scratch):
    net, tokenizer = _llama(scratch)
    tokenizer.chat_template = _turns("{{ bos_token }}[INST] @ [/INST]", " @ {{ eos_token }}", "")
    return net, tokenizer


def _qwen3(scratch):
    """It thinks unless it is told not to, in tokens that are not special."""
    tokenizer = hf.Qwen2Tokenizer(**_byte_level(last=["<|endoftext|>"]), unk_token=None)
    tokenizer.add_special_tokens({"eos_token": "<|im_end|>", "extra_special_tokens": ["<|im_start|>"]})
    tokenizer.add_tokens(["<think>", "</think>"])
    start, thought = "<|im_start|>assistant\n", "<think>\n\n</think>\n\n"
    tokenizer.chat_template = _turns(
        "<|im_start|>user\n@<|im_end|>\n",
        f"{start}{thought}@<|im_end|>\n",
        f"{start}{{% if enable_thinking is false %}}{thought}{{% endif %}}",
    )
    ends = [tokenizer.eos_token_id, tokenizer.pad_token_id]
    config = hf.Qwen3Config(
        vocab_size=len(tokenizer) + 5, tie_word_embeddings=True, eos_token_id=ends, **LLM_SHAPE
    )
    return hf.Qwen3ForCausalLM(config), tokenizer


def _gemma_parts(scratch):
    """The tokenizer, whose turns end in another token than texts do, and the settings of a stack."""
    turns = ["<start_of_turn>", "<end_of_turn>"]
    pieces = _byte_fallback(scratch, ["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", *turns], ["\n"])
    tokenizer = hf.GemmaTokenizer(**pieces, extra_special_tokens=turns, add_bos_token=True)
    start = "<start_of_turn>model\n"
    tokenizer.chat_template = _turns(
        "<start_of_turn>user\n@<end_of_turn>\n", f"{start}@<end_of_turn>\n", start, "{{ bos_token }}"
    )
    windows = {"sliding_window": 8, "layer_types": ["sliding_attention", "full_attention"]}
    return tokenizer, LLM_SHAPE | windows | {"vocab_size": len(tokenizer), "query_pre_attn_scalar": 8}


def _gemma2(scratch):
    tokenizer, stack = _gemma_parts(scratch)
    tokenizer.add_special_tokens({"extra_special_tokens": ["<image_soft_token>"]}, False)  # It has no row.
    return hf.Gemma2ForCausalLM(hf.Gemma2Config(**stack, final_logit_softcapping=0.5)), tokenizer


def _gemma3(scratch):
    """Inside its multimodal wrapper, as all but the smallest sizes are."""
    tokenizer, stack = _gemma_parts(scratch)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = hf.Gemma3Config(
        text_config=stack, vision_config=sizes | {"image_size": 8, "patch_size": 4}, mm_tokens_per_image=4
    )
    return hf.Gemma3ForConditionalGeneration(config), tokenizer


def _t5gemma(scratch):
    """With a decoder that is narrower than its encoder."""
    tokenizer, stack = _gemma_parts(scratch)
    decoder = stack | {"hidden_size": 24, "final_logit_softcapping": 3.0}
    config = hf.T5GemmaConfig(encoder=stack, decoder=decoder, vocab_size=len(tokenizer))
    return hf.T5GemmaForConditionalGeneration(config), tokenizer


def _encoder_shape(width, tokenizer):
    sizes = {"hidden_size": width, "intermediate_size": 2 * width, "num_attention_heads": 2}
    return sizes | {"num_hidden_layers": 3, "vocab_size": len(tokenizer)}


def _bert(scratch):
    """As a sentence encoder is published: with a pooler, and without a head."""
    words = sorted({word.strip(".,!") for line in _text() for word in line.split()} - set(_ALPHABET) - {""})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *_ALPHABET, *(f"##{one}" for one in _ALPHABET)]
    vocabulary = {piece: i for i, piece in enumerate(dict.fromkeys([*pieces, *words]))}
    tokenizer = hf.BertTokenizer(vocab=vocabulary, do_lower_case=False)
    return hf.BertModel(hf.BertConfig(**_encoder_shape(20, tokenizer))), tokenizer


def _xlmr(scratch):
    """With its pretraining head, without a pooler, and with positions for only 64 tokens."""
    _sentencepiece(scratch / "sentencepiece.bpe.model", "unigram")
    tokenizer = hf.XLMRobertaTokenizer.from_pretrained(scratch)
    config = hf.XLMRobertaConfig(**_encoder_shape(28, tokenizer), max_position_embeddings=66)
    return hf.XLMRobertaForMaskedLM(config), tokenizer


# Models with a chat template.
LLMS = {"llama_chat": _llama_chat, "qwen3": _qwen3, "gemma2": _gemma2, "gemma3": _gemma3, "t5gemma": _t5gemma}
_BUILDERS = {
    "nllb": _nllb,
    "m2m100": _m2m100,
    "mbart50": _mbart50,
    "bart": _bart,
    "marian": partial(_marian, width=16, targets=["de"], target_lang="de"),
    "marian_multi": partial(
        _marian,
        width=20,
        targets=["de", "fr", "cs"],
        target_lang="mul",
        tags=[">>deu<<", ">>fra<<", ">>ces<<"],
    ),
    "t5": partial(_t5, architecture="T5", width=24, tied=True, task_specific_params=_T5_TASKS),
    "flan": partial(_t5, architecture="T5", width=20, task_specific_params=_T5_TASKS),
    "mt5": partial(_t5, architecture="MT5", width=16, extra_ids=0, byte_fallback=True),
    "umt5": partial(_t5, architecture="UMT5", width=32),
    "byt5": _byt5,
    "madlad": _madlad,
    "gpt2": _gpt2,
    "llama": _llama,
}
FAMILIES = tuple(_BUILDERS)
ENCODERS = {"bert": _bert, "xlmr": _xlmr}
MODELS = _BUILDERS | LLMS | ENCODERS
