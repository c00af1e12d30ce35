"""The code in a model card. It spells out the control tokens, which a tokenizer may not know to add."""

import json
from collections.abc import Mapping, Sequence

from couple.models.framing import Framing
from couple.runs.artifact import TOKENIZERS
from couple.text.copying import word_pattern
from couple.vocab.tokens import token_ids
from langbins.directions import Direction
from langbins.languages import english_name

_PACK = """\
import couple

text = {text}
translator = couple.load({folder})
print(translator.translate([text], source={source}, target={target})[0])
"""

_TRANSFORMERS = """\
import torch
from transformers import {auto}, AutoTokenizer

text = {text}
{frame}

tokenizer = AutoTokenizer.from_pretrained({folder})
model = {auto}.from_pretrained({folder})
{cutting}
"""
_TRANSFORMERS_DECODING = """\
ids = torch.tensor([tokenizer.convert_tokens_to_ids(before + pieces + after)])
opening = torch.tensor([tokenizer.convert_tokens_to_ids(start)])
output = model.generate(
    ids, decoder_input_ids=opening, decoder_start_token_id=int(opening[0, 0]), num_beams=4
)
translation = tokenizer.decode(output[0, len(start) :], skip_special_tokens=True)
{printing}
"""
_TRANSFORMERS_CONTINUING = """\
ids = torch.tensor([tokenizer.convert_tokens_to_ids(before + pieces + after + start)])
output = model.generate(ids, attention_mask=torch.ones_like(ids), num_beams=4)
translation = tokenizer.decode(output[0, ids.shape[1] :], skip_special_tokens=True)
{printing}
"""

_CTRANSLATE2 = """\
import ctranslate2
from transformers import AutoTokenizer

text = {text}
{frame}

reader = AutoTokenizer.from_pretrained({reader})
writer = AutoTokenizer.from_pretrained({writer})
{cutting}
tokens = before + pieces + after
"""
_CTRANSLATE2_DECODING = """\
[result] = ctranslate2.Translator({folder}).translate_batch([tokens], [{given}], beam_size=4{ending})
ids = writer.convert_tokens_to_ids(result.hypotheses[0][len(start) - 1 :])
translation = writer.decode(ids, skip_special_tokens=True)
{printing}
"""
_CTRANSLATE2_CONTINUING = """\
generator = ctranslate2.Generator({folder})
[result] = generator.generate_batch([tokens + start], beam_size=4, include_prompt_in_result=False{ending})
translation = writer.decode(result.sequences_ids[0], skip_special_tokens=True)
{printing}
"""

_LABEL = """\
# The model copies a name or a number by its label: it reads "Z1 Windhoek", and writes "Z1".
import regex
words = {word: word for word in regex.findall(r"[ZY]\\d+", text)}
taken = {int(word[1:]) for word in words}
free = (number for number in range(1, len(text) + 1) if number not in taken)
numbers = dict(zip(dict.fromkeys(regex.findall(copyable, text)), free))
labelled = regex.sub(copyable, lambda m: f"Z{numbers[m[0]]} {m[0]}", text)"""
_RESTORE = """\
words |= {f"Z{number}": word for word, number in numbers.items()}
words |= {f"Y{number}": regex.sub(r"^\\p{Ll}+", "", word) for word, number in numbers.items()}
def restore(m):
    word = words.get(m[1], "")
    # A label stands for a whole number, so digits after it are dropped.
    return word if word[-1:].isdigit() and word != m[1] else word + m[2]
print(regex.sub(r"([ZY]\\d+)((?:[.,:]\\d+)*)", restore, translation))"""

_CUT_INTO_BYTES = """\
# The tokenizer's class leaves out the bytes in which the model spells a rare character.
known = {reader}.get_vocab()
spelled = ([piece] if piece in known else [f"<0x{{b:02X}}>" for b in piece.encode()] for piece in pieces)
pieces = [piece for group in spelled for piece in group]"""
_JOIN_BYTES = """\
from tokenizers import decoders
{writer}.backend_tokenizer.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Metaspace()])"""
_TRANSFORMERS_WRITING = {
    "memory": ("AutoModelForSeq2SeqLM", _TRANSFORMERS_DECODING),
    "text": ("AutoModelForCausalLM", _TRANSFORMERS_CONTINUING),
}
_CTRANSLATE2_WRITING = {"memory": _CTRANSLATE2_DECODING, "text": _CTRANSLATE2_CONTINUING}


def for_pack(folder: str, direction: Direction) -> str:
    source, target = map(literal, direction)
    return _PACK.format(text=_text(direction), folder=literal(folder), source=source, target=target)


def for_transformers(folder: str, framing: Framing) -> str:
    auto, writing = _TRANSFORMERS_WRITING[framing.source_as]
    return (_TRANSFORMERS + writing).format(
        auto=auto,
        cutting=_cutting(framing, "tokenizer", "tokenizer"),
        text=_text(framing.direction),
        frame=_frame(framing),
        printing=_RESTORE if framing.copies else "print(translation)",
        folder=literal(folder),
    )


def for_ctranslate2(folder: str, framing: Framing, *, starts_itself: bool) -> str:
    reader, writer = (literal(f"{folder}/{place}") for place in TOKENIZERS)
    return (_CTRANSLATE2 + _CTRANSLATE2_WRITING[framing.source_as]).format(
        text=_text(framing.direction),
        frame=_frame(framing),
        printing=_RESTORE if framing.copies else "print(translation)",
        folder=literal(folder),
        cutting=_cutting(framing, "reader", "writer"),
        ending=f", end_token={literal(_ends(framing))}" if framing.decoder.control.other_ends else "",
        reader=reader,
        writer=writer,
        given="start[1:]" if starts_itself else "start",
    )


class Controls:
    """Spells out what differs between the directions of the route that `example` is on."""

    def __init__(self, example: Framing) -> None:
        self._copies = example.copies
        self._source, self._target = (
            {index: token for token, index in token_ids(tokenizer.tokenizer, target).items()}
            for tokenizer, target in ((example.encoder, False), (example.decoder, True))
        )

    def of(self, framing: Framing) -> dict[str, str]:
        source, target = framing.source, framing.target
        copyable = "(?!)" if framing.label_script is None else word_pattern(framing.label_script)
        return (
            {"copyable": f'r"{copyable}"'} if self._copies and not framing.direction.denoising else {}
        ) | {
            "before": literal([self._source[index] for index in source.prefix]),
            "after": literal([self._source[index] for index in source.suffix]),
            "start": literal([self._target[index] for index in target.prefix]),
        }


def literal(value: str | Sequence[str] | Mapping[str, str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def _cutting(framing: Framing, reader: str, writer: str) -> str:
    """Code that cuts `text` into `pieces` as the codec does, where the stock tokenizer does not."""
    codec, text, lines = (
        framing.encoder.source,
        "labelled" if framing.copies else "text",
        [_LABEL] * framing.copies,
    )
    if codec.folding:
        lines += [
            "# The punctuation that the model lacks.",
            f"plain = str.maketrans({literal(codec.folding)})",
        ]
        text = f'" ".join({text}.translate(plain).split())'
    if codec.context:
        lines += [f"pieces = {reader}.tokenize({literal(codec.context)} + {text})[{len(codec.context_ids)}:]"]
    else:
        lines += [f"pieces = {reader}.tokenize({text})"]
    lines += [_CUT_INTO_BYTES.format(reader=reader)] * codec.restores_bytes
    lines += [_JOIN_BYTES.format(writer=writer)] * framing.decoder.target.restores_bytes
    return "\n".join(lines)


def _ends(framing: Framing) -> list[str]:
    control = framing.decoder.control
    return framing.decoder.tokenizer.convert_ids_to_tokens([control.end, *control.other_ends])


def _frame(framing: Framing) -> str:
    controls = Controls(framing).of(framing)
    return "\n".join([f"# {framing.direction}", *(f"{name} = {tokens}" for name, tokens in controls.items())])


def _text(direction: Direction) -> str:
    return literal(f"A sentence in {english_name(direction.source)}.")
