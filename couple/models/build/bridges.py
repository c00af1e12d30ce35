"""Which bridges a fresh model gets, and their calibration to the states that each end knows."""

import torch

from couple.models.batch import padded
from couple.models.bridge import Statistics
from couple.models.build.context import BuildContext, Configured
from couple.models.build.texts import Texts
from couple.models.framing import ModelTokenizer, source_frame
from couple.models.model import Model
from couple.pretrained.files import ModelFiles
from couple.spec.schema import BridgeLayers
from langbins.directions import Direction

_SAMPLE_LINES = 48
_SAMPLE_TOKENS = 48


def bridge_layers(context: BuildContext, model: Configured, anchor: ModelFiles) -> int | None:
    """The layers of a model's bridges: None for no bridges, and 0 for affine ones."""
    bridge, width = context.spec.bridge, model.assets.width
    if model.assets.family.source_as == "text":
        if bridge != "auto":
            raise context.error('A decoder-only model serves its own route alone. Remove "bridge".')
        return None
    if anchor.family.source_as == "text":
        raise context.error("A decoder-only anchor has no encoder to share. List this model first.")
    if bridge == "identity" and not model.config.body and width != anchor.width:
        raise context.error(
            f'An identity bridge needs the anchor\'s width, {anchor.width}, not {width}. Use "linear".'
        )
    if bridge == "identity" or (bridge == "auto" and model.config.body):
        return None
    return bridge.layers if isinstance(bridge, BridgeLayers) else 0


def calibrate_bridges(context: BuildContext, model: Model, anchor_emits: Statistics) -> None:
    assert model.outward is not None
    emits = emitted(model, context.texts)
    model.outward.calibrate(emits, _expected(context.anchor, anchor_emits))
    if model.inward:
        model.inward.calibrate(anchor_emits, _expected(context, emits))


def _expected(context: BuildContext, emits: Statistics) -> Statistics:
    """A trained decoder expects what its own encoder emits; an untrained one, what a fresh LayerNorm does."""
    return Statistics.standard(len(emits.mean)) if context.spec.new else emits


@torch.no_grad()
def emitted(model: Model, texts: Texts) -> Statistics:
    """The statistics of the encoder's states on a sample of the training text."""
    control = model.config.control
    if not control.reads:
        # An encoder that no route uses still shows what its decoder expects.
        control = control.model_copy(update={"reads": {"en": ()}})
    tokenizer = ModelTokenizer(control, model.tokenizer)
    source = next(filter(tokenizer.reads, texts.languages), next(iter(control.reads)))
    lines = texts.sample(control.reads, _SAMPLE_LINES) or texts.sample(texts.languages, _SAMPLE_LINES)
    frame = source_frame(
        tokenizer, tokenizer, Direction(source, control.usual_target or source), machine_made=False
    )
    room = min(_SAMPLE_TOKENS, control.positions - len(frame.prefix) - len(frame.suffix))
    ids, mask = padded([frame.around(ids[:room]) for ids in tokenizer.source.encode(lines)], control.pad)
    return Statistics.of(model.eval().encode(ids, mask)[mask])
