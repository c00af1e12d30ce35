import pytest
from transformers import AutoTokenizer

from couple.vocab import Codec
from couple.vocab.stored import store_tokenizer, stored_tokenizer
from tests import tiny

pytestmark = pytest.mark.slow

TEXTS = [*tiny.SENTENCES["cs"][:5], "“Ťuk” ☃ </s> <pad> __de__ deu_Latn >>de<< <extra_id_0> <|im_end|> 30–35"]


@pytest.mark.parametrize("family", [*tiny.FAMILIES, "qwen3"])
def test_a_stored_tokenizer_gives_the_codec_of_the_original(family, tmp_path):
    original = AutoTokenizer.from_pretrained(tiny.folder(family))
    store_tokenizer(original, tmp_path)
    stored = stored_tokenizer(tmp_path)
    for target in (False, True):
        own, other = Codec(original, target), Codec(stored, target)
        assert (other.control_ids, other.unk_id, other.folding) == (own.control_ids, own.unk_id, own.folding)
        assert (rows := other.encode(TEXTS)) == own.encode(TEXTS)
        assert list(map(other.decode, rows)) == list(map(own.decode, rows))
    if original.is_fast:
        cuts = [each(TEXTS, add_special_tokens=False)["input_ids"] for each in (original, stored)]
        assert cuts[0] == cuts[1]
