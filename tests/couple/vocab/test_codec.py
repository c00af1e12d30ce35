import copy
import json
import shutil

import pytest
from sentencepiece import SentencePieceProcessor
from transformers import AutoTokenizer, MarianTokenizer, T5Tokenizer

from benchmarks.forks import CONTEXT
from couple.vocab import Codec
from tests import tiny

pytestmark = pytest.mark.filterwarnings("ignore:Recommended")
every_family = pytest.mark.parametrize("family", tiny.FAMILIES)

PLAIN = [sentence for sentences in tiny.SENTENCES.values() for sentence in sentences]
LOOKALIKES = ["<s>", "</s>", "<pad>", "<unk>", "<mask>", "<extra_id_0>", "<|endoftext|>"]
LOOKALIKES += ["deu_Latn", "de_DE", "__en__", ">>deu<<", "<2de>"]
BYTE_BASED = {"bart", "byt5", "gpt2", "llama"}


@every_family
def test_plain_sentences_get_the_stock_ids_and_come_back(stock, family):
    tokenizer = stock(family)
    source, target = Codec(tokenizer), Codec(tokenizer, target=True)
    assert source.encode(PLAIN) == tokenizer(PLAIN, add_special_tokens=False).input_ids
    if family.startswith("marian"):
        assert target.encode(PLAIN) == tokenizer(text_target=PLAIN, add_special_tokens=False).input_ids
    assert [target.decode(ids) for ids in target.encode(PLAIN)] == PLAIN
    assert (source.encode(PLAIN) != target.encode(PLAIN)) == family.startswith("marian")
    assert (source.fingerprint != target.fingerprint) == family.startswith("marian")
    assert source.encode([""]) == [[]]
    assert source.encode([]) == []


@every_family
def test_text_that_looks_like_a_control_token_stays_text(stock, family):
    codec = Codec(stock(family))
    texts = [form.format(token) for token in LOOKALIKES for form in ("{}", "{} Hund", "Was {0}9, a{0}b")]
    rows = codec.encode([*texts, "＜/s＞"])
    assert codec.control_ids.isdisjoint(i for row in rows for i in row)
    assert [codec.decode(row) for row in rows[:-1]] == texts
    assert copy.deepcopy(codec).encode(texts) == rows[:-1]


@pytest.mark.parametrize("name", ["google-t5/t5-small", "distilbert/distilgpt2"])
@pytest.mark.slow
def test_real_tokenizers(stock, name):
    codec = Codec(stock(name))
    assert codec.encode(PLAIN) == stock(name)(PLAIN, add_special_tokens=False).input_ids
    found = {i for row in codec.encode([*LOOKALIKES, "＜/s＞"]) for i in row}
    assert found & codec.control_ids <= {codec.unk_id}
    assert codec.lost("éěř<\u200c…") == (set("ěř<\u200c") if "t5" in name else set())


@pytest.mark.parametrize(
    ("family", "token"),
    [
        ("nllb", "deu_Latn"),
        ("m2m100", "__de__"),
        ("mbart50", "de_DE"),
        ("marian_multi", ">>deu<<"),
        ("madlad", "<2zh_Hant>"),
        ("t5", "<extra_id_7>"),
        ("byt5", "<extra_id_7>"),
    ],
)
def test_decoding_drops_tags_and_spare_rows(stock, family, token):
    tokenizer = stock(family)
    codec = Codec(tokenizer)
    tag = tokenizer.get_vocab()[token]
    assert tag in codec.control_ids
    [ids] = codec.encode(["Hund , do n't ."])
    assert codec.decode([tag, *ids, len(tokenizer) + 1, -100, tokenizer.eos_token_id]) == "Hund , do n't ."


@every_family
def test_lost_characters(stock, family):
    codec = Codec(stock(family))
    # With byte fallback, only what the normaliser rewrites is lost.
    lost = set("\u200cʷ" if family in ("madlad", "mt5") else "ɨõ\u200cʷ")
    assert codec.lost("ař \t…，ɨõ\u200cʷ") == (set() if family in BYTE_BASED else lost)
    assert (codec.unk_id is None) == (family == "gpt2")


def test_an_unknown_character_is_not_the_end_token_in_madlad(stock):
    [ids] = Codec(stock("madlad"), rules=1).encode(["kɨma"])
    assert 0 in ids
    assert stock("madlad").eos_token_id not in ids


@pytest.mark.parametrize("family", ["nllb", "marian", "byt5"])
def test_words_from_add_tokens_get_the_stock_ids(family):
    tokenizer = AutoTokenizer.from_pretrained(tiny.folder(family))
    before = Codec(tokenizer).fingerprint
    tokenizer.add_tokens(["Kindergarten"])
    codec = Codec(tokenizer)
    text = "Der Kindergarten hier"
    assert codec.encode([text]) == [tokenizer(text, add_special_tokens=False).input_ids]
    assert codec.fingerprint != before


def test_marian_with_separate_vocabularies(tmp_path):
    folder = tiny.folder("marian")
    tokens = list(json.loads((folder / "vocab.json").read_text()))
    reordered = [*tokens[:2], *reversed(tokens[2:-1]), tokens[-1]]
    (tmp_path / "target.json").write_text(json.dumps({token: i for i, token in enumerate(reordered)}))
    files = [folder / "source.spm", folder / "target.spm", folder / "vocab.json", tmp_path / "target.json"]
    tokenizer = MarianTokenizer(*map(str, files), separate_vocabs=True)
    codec = Codec(tokenizer, target=True)
    assert codec.encode(PLAIN) == tokenizer(text_target=PLAIN, add_special_tokens=False).input_ids
    assert codec.decode(codec.encode(PLAIN)[60]) == PLAIN[60]


def test_the_last_call_of_the_tokenizer_leaves_no_trace(stock):
    tokenizer = AutoTokenizer.from_pretrained(tiny.folder("nllb"), src_lang="deu_Latn")
    tokenizer(PLAIN, padding=True, truncation=True, max_length=4)
    used, fresh = Codec(tokenizer), Codec(stock("nllb"))
    assert used.encode(PLAIN) == fresh.encode(PLAIN)
    assert used.fingerprint == fresh.fingerprint


def fingerprint_of(folder):
    return Codec(AutoTokenizer.from_pretrained(folder)).fingerprint


@pytest.mark.slow
def test_fingerprints_follow_content_across_folders_and_processes(stock, tmp_path):
    families = ["nllb", "m2m100", "marian", "t5", "byt5"]
    folders = [shutil.copytree(tiny.folder(family), tmp_path / family) for family in families]
    # The fork server is another interpreter, with another seed for its hashes.
    with CONTEXT.Pool(1) as pool:
        printed = pool.map(fingerprint_of, folders)
    assert printed == [Codec(stock(family)).fingerprint for family in families]
    assert len(set(printed)) == len(families)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("l’homme ‘a’", "l'homme 'a'"),
        ("«a» “b”", '"a" "b"'),
        ("30–35", "30-35"),
        ("— a—b — c", "- a - b - c"),
    ],
)
def test_punctuation_that_a_tokenizer_lacks_is_folded(stock, text, plain):
    tokenizer = stock("nllb")
    codec, earlier = Codec(tokenizer), Codec(tokenizer, rules=1)
    assert codec.encode([text]) == [tokenizer(plain, add_special_tokens=False).input_ids]
    assert not codec.lost(text)
    assert earlier.encode([text]) == [tokenizer(text, add_special_tokens=False).input_ids]
    assert earlier.lost(text) == set(text) & set(tiny.NLLB_LACKS)
    assert earlier.fingerprint != codec.fingerprint


@pytest.mark.parametrize("family", ["mbart50", "marian", "gpt2", "madlad"])
def test_punctuation_that_a_tokenizer_has_stays(stock, family):
    codec, text = Codec(stock(family), target=True), "l’homme «a» „b“ 30–35"
    assert codec.decode(codec.encode([text])[0]) == text
    assert not codec.folded(text)


def test_the_folded_marks_are_listed(stock):
    assert Codec(stock("nllb")).folded("l’homme, «a» ɨ") == "’ as ', « » as \""


@pytest.mark.parametrize("family", ["nllb", "marian", "t5"])
def test_an_unknown_character_joins_no_words(stock, family):
    codec, earlier = Codec(stock(family)), Codec(stock(family), rules=1)
    [ids] = codec.encode(["30±35 oder†so†."])
    assert codec.decode(ids) == "30 35 oder so."
    assert earlier.decode(ids) == "3035 oderso."


def test_byte_fallback_gives_the_ids_of_sentencepiece(tmp_path):
    ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    tiny._sentencepiece(tmp_path / "spiece.model", "unigram", byte_fallback=True, **ids)
    reference = SentencePieceProcessor(model_file=str(tmp_path / "spiece.model"))
    tokenizer = T5Tokenizer.from_pretrained(tmp_path, extra_ids=0)
    texts = ["kɨma ɨõ 🦙 Hund", "Der <0x41> Hund", *PLAIN[::20]]
    codec = Codec(tokenizer)
    assert codec.encode(texts) == reference.encode(texts)
    assert [codec.decode(ids) for ids in reference.encode(texts)] == texts
    assert Codec(tokenizer, rules=1).encode(texts) == tokenizer(texts, add_special_tokens=False).input_ids
