"""The config of an encoder-only model, which reads for the other models' decoders."""

from couple.models.build.context import BuildContext, Configured
from couple.models.config import ModelConfig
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
    reads, _ = context.languages(list(earlier.control.reads) if earlier else context.texts.languages, [])
    if earlier:
        opening = next(iter(earlier.control.reads.values()))
        control = earlier.control.model_copy(update={"reads": dict.fromkeys(reads, opening)})
        return Configured(earlier.model_copy(update={"control": control}), assets)
    # Its bridge learns from whatever the data has, which need not be a language that it is there for.
    reads += [code for code in context.texts.languages if not best_match(code, reads)]
    control = assets.family.control_tokens(assets, {}, reads, [], None)
    return Configured(ModelConfig(source=assets.source, control=control), assets)
