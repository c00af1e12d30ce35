"""Which bridges a fresh model gets, and their calibration to the states that each end knows."""

from collections.abc import Sequence

import torch

from couple.models.batch import padded
from couple.models.bridge import Statistics
from couple.models.build.context import BuildContext, Configured
from couple.models.build.texts import Texts
from couple.models.framing import ModelTokenizer
from couple.models.model import Model
from couple.spec import defaults
from couple.spec.schema import BridgeLayers

_SAMPLE_LINES = 48
_SAMPLE_TOKENS = 48


def bridge_layers(context: BuildContext, model: Configured, earlier: Sequence[Configured]) -> int | None:
    """Returns the layers of a model's bridges: None for no bridges, and 0 for affine ones.

    `earlier` are the models before it, the anchor first.
    """
    bridge, width, anchor = context.spec.bridge, model.assets.width, earlier[0].assets
    if all(each.config.control.decoder_only for each in (*earlier, model)):
        if bridge != "auto":
            raise context.error('No model before it has an encoder to bridge from. Remove "bridge".')
        return None
    if bridge == "identity" and (model.config.control.decoder_only or earlier[0].config.control.decoder_only):
        raise context.error('A decoder-only model needs a bridge into its embeddings. Use "linear".')
    if model.config.control.encoder_only and bridge in ("auto", "identity"):
        if bridge == "identity":
            raise context.error('An encoder-only model needs a bridge with weights. Remove "bridge".')
        return defaults.READER_BRIDGE_LAYERS
    if bridge == "identity" and not model.config.body and width != anchor.width:
        raise context.error(
            f'An identity bridge needs the anchor\'s width, {anchor.width}, not {width}. Use "linear".'
        )
    if bridge == "identity" or (bridge == "auto" and model.config.body):
        return None
    return bridge.layers if isinstance(bridge, BridgeLayers) else 0


def require_coupling(context: BuildContext, model: Model, anchor: Model) -> None:
    """Refuses fresh bridges that would lead into a decoder-only model which cannot take states."""
    for own, writer in ((context.anchor, anchor), (context, model)):
        if writer.config.control.decoder_only and (reason := writer.net.prefix_obstacle):
            raise own.error(
                f"This decoder-only model cannot take another model's states, since {reason}. "
                "Train it in a spec of its own, or couple another one."
            )


def calibrate_bridges(context: BuildContext, model: Model, anchor_emits: Statistics) -> None:
    emits = emitted(model, context.texts)
    if model.outward:
        model.outward.calibrate(emits, _expected(context.anchor, anchor_emits))
    if model.inward:
        model.inward.calibrate(anchor_emits, _expected(context, emits))


def _expected(context: BuildContext, emits: Statistics) -> Statistics:
    """A trained decoder expects what its own encoder emits; an untrained one, what a fresh LayerNorm does."""
    return Statistics.standard(len(emits.mean)) if context.spec.new else emits


@torch.no_grad()
def emitted(model: Model, texts: Texts) -> Statistics:
    """Measures the encoder's states, or a decoder-only model's embeddings, on some training text."""
    control = model.config.control
    if control.decoder_only:
        lines = texts.sample(control.writes, _SAMPLE_LINES) or texts.sample(texts.languages, _SAMPLE_LINES)
        rows = ModelTokenizer(control, model.tokenizer).target.encode(lines)
        return Statistics.of(model.net.get_input_embeddings()(torch.tensor([i for row in rows for i in row])))
    tokenizer = ModelTokenizer(control, model.tokenizer)
    source = next(filter(tokenizer.reads, texts.languages), next(iter(control.reads), "en"))
    lines = texts.sample(control.reads, _SAMPLE_LINES) or texts.sample(texts.languages, _SAMPLE_LINES)
    frame = tokenizer.source_frame(source, control.usual_target)
    room = min(_SAMPLE_TOKENS, control.positions - len(frame.prefix) - len(frame.suffix))
    ids, mask = padded([frame.around(ids[:room]) for ids in tokenizer.source.encode(lines)], control.pad)
    return Statistics.of(model.eval().encode(ids, mask)[mask & (ids >= 0)])
