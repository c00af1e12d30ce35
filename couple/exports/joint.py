"""One direction between two models on one body, as a folder that plain transformers loads.

Its tokenizer encodes as the source's, with the direction's tags or prompt, and decodes as the target's.
"""

import json
from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Tokenizer
from transformers import GenerationConfig, TokenizersBackend

from couple.exports.pretrained import NEW_TOKENS, write_folder
from couple.models.framing import Framing
from couple.models.merge import install_adapted_encoder, join_halves
from couple.models.system import System
from couple.runs.artifact import TOKENIZERS
from couple.vocab import Codec
from couple.vocab.backends import with_byte_fallback
from couple.vocab.tokenizer_files.spm import as_fast
from couple.vocab.tokens import control_tokens, token_ids
from langbins.errors import InputError

# Both vocabularies may have a piece, so the target's begin with this private-use character.
_MARK = "\ue000"
_SNIPPET = """\
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

text = {text}
tokenizer = AutoTokenizer.from_pretrained({folder})
model = AutoModelForSeq2SeqLM.from_pretrained({folder})
output = model.generate(**tokenizer(text, return_tensors="pt"), num_beams=4)
print(tokenizer.decode(output[0], skip_special_tokens=True))
"""


def target_offset(framing: Framing) -> int:
    return max(token_ids(framing.encoder.tokenizer).values()) + 1


def joint_snippet(folder: str, text: str) -> str:
    return _SNIPPET.format(folder=folder, text=text)


def write_joint(folder: Path, system: System, framing: Framing) -> None:
    """Saves two models as one network. It changes their tensors, so the system is unusable afterwards."""
    reader, writer = (system.models[name] for name in framing.route)
    if writer.net.config.sub_configs:
        raise _refusal(f"The halves of a {writer.family.name} model cannot be joined")
    offset, control = target_offset(framing), framing.decoder.control
    start, *forced = (index + offset for index in framing.target.prefix)
    if len(forced) > 1:
        raise _refusal("transformers cannot force all the tags that open this direction's output")
    tokenizer = _joint_tokenizer(framing, offset, len(writer.net.get_output_embeddings().weight))
    install_adapted_encoder(system, framing.route)
    net = join_halves(reader.net, writer.net, offset)
    ids = {"decoder_start_token_id": start, "eos_token_id": control.end + offset}
    net.config.update(ids | {"pad_token_id": framing.encoder.control.pad})
    settings = GenerationConfig(
        **ids,
        pad_token_id=control.pad + offset,
        forced_bos_token_id=forced[0] if forced else None,
        suppress_tokens=[*range(offset), *(index + offset for index in control.banned)],
        # Beams are compared by their probability among the target's tokens alone.
        renormalize_logits=True,
        max_length=min(NEW_TOKENS, control.positions),
    )
    for model, place in zip((reader, writer), TOKENIZERS, strict=True):
        model.tokenizer.save_pretrained(folder / place)
    write_folder(folder, net, tokenizer, settings)


def _joint_tokenizer(framing: Framing, offset: int, rows: int) -> Any:
    source, target = (_fast(side.tokenizer) for side in (framing.encoder, framing.decoder))
    source_ids, target_ids = token_ids(source), token_ids(target)
    names = {index: token for token, index in source_ids.items()}
    state = _as_codec(source, framing.encoder.source)

    def framed(sequence: str) -> list[dict[str, Any]]:
        before, after = ({"SpecialToken": {"id": side, "type_id": 0}} for side in ("before", "after"))
        return [before, {"Sequence": {"id": sequence, "type_id": 0}}, after]

    frame = {"before": framing.source.prefix, "after": framing.source.suffix}
    state["post_processor"] = {
        "type": "TemplateProcessing",
        "single": framed("A"),
        "pair": framed("A") + framed("B"),
        "special_tokens": {
            side: {"id": side, "ids": ids, "tokens": [names[index] for index in ids]}
            for side, ids in frame.items()
        },
    }
    unmark = {"type": "Replace", "pattern": {"String": _MARK}, "content": ""}
    decoder = _as_codec(target, framing.decoder.target)["decoder"]
    state["decoder"] = {"type": "Sequence", "decoders": [unmark, decoder]}
    backend = Tokenizer.from_str(json.dumps(state))
    tokens, controls = (
        {index: token for token, index in target_ids.items()},
        control_tokens(target, target_ids),
    )
    added = []
    for index in range(rows):
        token = tokens.get(index, f"<unused:{index}>")
        is_control = token in controls or index not in tokens
        marked = token if is_control and token not in source_ids else _MARK + token
        added.append(AddedToken(marked, special=is_control, normalized=False))
    backend.add_tokens(added)
    assert backend.token_to_id(added[0].content) == offset
    return TokenizersBackend(
        tokenizer_object=backend,
        pad_token=names[framing.encoder.control.pad],
        model_input_names=["input_ids", "attention_mask"],
        clean_up_tokenization_spaces=False,
    )


def _as_codec(tokenizer: Any, codec: Codec) -> dict[str, Any]:
    """Returns a tokenizer's state, with the punctuation and the bytes that the run's codec adds."""
    state = json.loads(tokenizer.backend_tokenizer.to_str())
    if codec.restores_bytes:
        with_byte_fallback(state)
    if codec.folding:
        folds = [
            {"type": "Replace", "pattern": {"String": mark}, "content": form}
            for mark, form in codec.folding.items()
        ]
        state["normalizer"] = {
            "type": "Sequence",
            "normalizers": [*folds, *filter(None, [state["normalizer"]])],
        }
    return state


def _fast(tokenizer: Any) -> Any:
    if tokenizer.is_fast or hasattr(tokenizer, "lang_token_to_id"):
        return tokenizer if tokenizer.is_fast else as_fast(tokenizer)
    raise _refusal(f"A {type(tokenizer).__name__} cannot be joined with another vocabulary")


def _refusal(cause: str) -> InputError:
    return InputError(f"{cause}, as this export needs. Use --format pack or --format ctranslate2.")
