"""The config of a `new` model: an M2M-100 Transformer with its own vocabulary."""

from collections.abc import Mapping
from typing import Any

from couple.models.build.context import MACHINE_TAG, BuildContext, Configured
from couple.models.build.own_vocabulary import (
    language_tag,
    learn_vocabulary,
    own_control_tokens,
    source_only_pieces,
)
from couple.models.config import ModelConfig
from couple.pretrained.files import ModelFiles
from couple.pretrained.hub import load_config
from couple.pretrained.source import Source
from couple.spec import defaults
from couple.spec.schema import New

_POSITIONS = 1024
# For each size of a new model, the names that configs give it, M2M-100's first.
_CONFIG_NAMES = {
    "width": ("d_model", "hidden_size"),
    "encoder_layers": ("encoder_layers", "num_hidden_layers"),
    "decoder_layers": ("decoder_layers", "num_decoder_layers", "num_hidden_layers"),
    "heads": ("encoder_attention_heads", "num_attention_heads"),
    "ffn": ("encoder_ffn_dim", "d_ff", "intermediate_size"),
}


def configure_new(context: BuildContext, new: New, earlier: Mapping[str, Configured]) -> Configured:
    default = context.unclaimed()
    reads, writes = context.languages(default, default)
    new = _sized(context, new, earlier)
    # A decoder that is told on the source side may have to be asked for any language of the data.
    tags = {language: language_tag(language) for language in [*writes, *context.texts.languages]}
    varieties = context.variety_tags(writes)
    controls = [*tags.values(), MACHINE_TAG, *(tag for named in varieties.values() for tag in named.values())]
    size = new.vocab_size or defaults.vocabulary_size(context.texts.characters([*reads, *writes]))
    recipe = learn_vocabulary(context, size, [*reads, *writes], {tag: [] for tag in controls})
    tokenizer = recipe.tokenizer(None)
    ids = {language: (tokenizer.convert_tokens_to_ids(tag),) for language, tag in tags.items()}
    control = own_control_tokens(
        tokenizer, dict.fromkeys(reads, ()), {code: ids[code] for code in writes}, ids, _POSITIONS
    )
    control = control.model_copy(update={"banned": source_only_pieces(context, tokenizer, reads, writes)})
    control = context.with_varieties(control, varieties, tokenizer)
    architecture = _architecture(new, len(tokenizer))
    return Configured(
        ModelConfig(architecture=architecture, vocabulary=(recipe,), tags=tags, control=control),
        ModelFiles.new(architecture, tokenizer),
        new.with_values(vocab_size=size),
    )


def _sized(context: BuildContext, new: New, earlier: Mapping[str, Configured]) -> New:
    """The sizes that the spec gives, else those of its `architecture`, else the defaults."""
    if name := new.architecture:
        if name in context.whole.models and name not in earlier:
            raise context.error(f'"architecture" names "{name}", so list that model before this one.')
        config = earlier[name].assets.base_config if name in earlier else load_config(Source(name=name))
        for size, names in _CONFIG_NAMES.items():
            found = next(filter(None, (getattr(config, name, None) for name in names)), None)
            new = new.with_values(**{size: getattr(new, size) or found})
    new = defaults.new_sizes(
        new, next((each.assets.width for each in earlier.values() if each.assets.family.has_writer), None)
    )
    assert new.width and new.heads
    if new.width % new.heads or new.width < 4:
        raise context.error(
            f"The width ({new.width}) must be at least 4, and a multiple of the heads ({new.heads})."
        )
    return new


def _architecture(new: New, vocab_size: int) -> dict[str, Any]:
    """Every setting that shapes the network, so that a change of transformers' defaults cannot."""
    settings = {
        "vocab_size": vocab_size,
        "d_model": new.width,
        "max_position_embeddings": _POSITIONS,
        "activation_function": "relu",
        "scale_embedding": True,
        "tie_word_embeddings": True,
        "dropout": 0.1,
        "attention_dropout": 0.0,
        "activation_dropout": 0.0,
        "bos_token_id": 0,
        "pad_token_id": 1,
        "eos_token_id": 2,
        "decoder_start_token_id": 2,
    }
    for stack, layers in (("encoder", new.encoder_layers), ("decoder", new.decoder_layers)):
        sizes = {"layers": layers, "attention_heads": new.heads, "ffn_dim": new.ffn, "layerdrop": 0.0}
        settings |= {f"{stack}_{name}": value for name, value in sizes.items()}
    return settings
