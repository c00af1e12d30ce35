"""The config of an encoder-only model, which reads for the other models' decoders."""

from couple.families.control import Ids
from couple.models.build.context import BuildContext, Configured
from couple.models.config import ModelConfig
from couple.models.framing import ModelTokenizer
from couple.pretrained.files import ModelFiles
from langbins.languages import best_match


def configure_encoder_only(
    context: BuildContext, assets: ModelFiles, earlier: ModelConfig | None = None
) -> Configured:
    """Configures a reader. `earlier` is the config that it had in another run."""
    spec = context.spec
    if spec.writes or len(context.whole.models) == 1:
        raise context.error(
            "It is encoder-only, so it writes nothing. List a model that writes before it, and give this "
            'one its languages as "reads".'
        )
    for key in ("vocabulary", "prompt"):
        if getattr(spec, key):
            raise context.error(f'An encoder-only model reads as it was published. Remove "{key}".')
    reads, _ = context.languages(list(earlier.control.reads) if earlier else context.unclaimed(), [])
    control = assets.family.control_tokens(assets, {}, reads, [], None)
    if earlier:
        control = earlier.control.model_copy(update={"reads": control.reads})
        return Configured(earlier.model_copy(update={"control": control}), assets)
    return Configured(ModelConfig(source=assets.source, control=control), assets)


def fitted_to_anchor(context: BuildContext, reader: Configured, anchor: Configured) -> Configured:
    """Has a reader read the data's languages that the anchor reads, and ask for targets as the anchor does.

    Where the anchor's encoder is given a prompt or a tag, the bridge holds a state for each token of that.
    So the reader sees the text alone, as it did in pretraining, whatever the source and the target.
    """
    control, theirs = reader.config.control, anchor.config.control
    shared = [code for code in context.texts.languages if best_match(code, theirs.reads)]
    reads = [*control.reads, *(code for code in shared if not best_match(code, control.reads))]
    update: dict[str, object] = {"reads": dict.fromkeys(reads, next(iter(control.reads.values())))}
    if theirs.usual_target and not theirs.decoder_only:
        tokenizer, source = ModelTokenizer(theirs, anchor.assets.tokenizer), next(iter(theirs.reads), "en")
        requests: dict[str, Ids] = {}
        taken = 0
        for target in dict.fromkeys([theirs.usual_target, *(theirs.writes if theirs.told_at_source else ())]):
            count = len(tokenizer.request(source, target).prefix)
            requests[target], taken = tuple(range(-1 - taken, -1 - taken - count, -1)), taken + count
        update |= {"requests": requests, "usual_target": theirs.usual_target}
    config = reader.config.model_copy(update={"control": control.model_copy(update=update)})
    return reader._replace(config=config)
