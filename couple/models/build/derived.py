"""The config of a model that `derive`s from a frozen body."""

from collections.abc import Mapping

from couple.families.control import Ids
from couple.models.build.context import MACHINE_TAG, BuildContext, Configured
from couple.models.build.own_vocabulary import (
    language_tag,
    learn_vocabulary,
    own_control_tokens,
    source_only_pieces,
)
from couple.models.build.pretrained import tag_like
from couple.models.build.relatives import relative_of, with_pieces_of
from couple.models.config import ModelConfig
from couple.models.framing import ModelTokenizer
from couple.spec import defaults
from couple.spec.schema import Derive
from langbins.languages import best_match


def configure_derived(context: BuildContext, derive: Derive, earlier: Mapping[str, Configured]) -> Configured:
    body, configs = earlier[derive.from_], {name: each.config for name, each in earlier.items()}
    relative = configs.get(relative_of(context.name, context.whole, configs) or "")
    base = body.config.control
    if base.decoder_only or base.encoder_only:
        kind = "decoder-only" if base.decoder_only else "encoder-only"
        raise context.error(
            f'"{derive.from_}" is {kind}, so nothing can derive from it. '
            "Fine-tune it, or derive from an encoder-decoder."
        )
    if body.config.body:
        raise context.error(
            f'"{derive.from_}" is itself derived. Derive from its body, "{body.config.body}".'
        )
    default = [code for code in context.unclaimed() if not best_match(code, base.languages)]
    reads, writes = context.languages(default, default)
    opening = body.assets.family.source_opening(body.assets.network_config(), body.assets.tokenizer)
    start, origin, tags_sources = _tag_place(context, None if relative else derive.like, body)

    # The body's other control ids and its prompts are borrowed token for token, with their embeddings.
    requests = _body_requests(context, body)
    borrowed = sorted({*start, *opening, *(index for ids in requests.values() for index in ids)} - {base.end})
    tags = {language: language_tag(language) for language in [*writes, *reads, *context.texts.languages]}
    varieties = context.variety_tags(writes)
    controls = dict.fromkeys(tags.values(), origin) | {MACHINE_TAG: list(base.machine_mark)}
    controls |= {tag: origin for named in varieties.values() for tag in named.values()}
    controls |= {f"<body:{index}>": [index] for index in borrowed}
    characters = context.texts.characters([*reads, *writes])
    # A relative brings many pieces, so only the text's commoner ones are added to them.
    size = derive.vocab_size or defaults.vocabulary_size(characters, derived=not relative)
    recipe = learn_vocabulary(context, size, [*reads, *writes], controls)
    if relative:
        recipe = with_pieces_of(relative, recipe)
    assets = body.assets.as_body().changed(recipe)
    tokenizer = assets.tokenizer

    def own(ids: Ids, tag: str | None = None) -> Ids:
        tokens = [tokenizer.eos_token if index == base.end else f"<body:{index}>" for index in ids]
        return tuple(tokenizer.convert_tokens_to_ids([*tokens, tag] if tag else tokens))

    control = own_control_tokens(
        tokenizer,
        {code: own(opening, tags[code] if tags_sources else None) for code in reads},
        {code: own(start, tags[code]) for code in writes},
        {code: own((), tag) for code, tag in tags.items()}
        | {code: own(ids) for code, ids in requests.items()},
        base.positions,
    )
    # A borrowed token has the same head row as its piece, so the decoder might write it in the piece's place.
    # After a padding token, which gets no position in NLLB, a CTranslate2 export would go on differently.
    banned = (*own(tuple(borrowed)), control.pad, *source_only_pieces(context, tokenizer, reads, writes))
    control = control.model_copy(update={"usual_target": base.usual_target, "banned": banned})
    control = context.with_varieties(control, varieties, tokenizer)
    config = ModelConfig(
        body=derive.from_,
        vocabulary=(recipe,),
        tags=tags,
        control=control,
        lora_rank=relative.lora_rank if relative else None,
        adapts_encoder=derive.adapt_encoder,
    )
    return Configured(config, assets, derive.with_values(vocab_size=size))


def _tag_place(context: BuildContext, like: str | None, body: Configured) -> tuple[Ids, list[int], bool]:
    """The decoder's ids before a tag, the ids that a tag starts from, and whether sources have one."""
    family, config = body.assets.family, body.config
    if config.has_own_vocabulary:
        # Only the tags of the languages that it writes were ever trained.
        written = {language: config.tags[language] for language in config.control.writes}
        return (), tag_like(context, body.assets.tokenizer, written, like), False
    tags = {**family.tags(body.assets.tokenizer), **config.tags} if family.tags_name == "each side" else {}
    start, origin = (
        family.decoder_opening(body.assets.network_config()),
        tag_like(context, body.assets.tokenizer, tags, like),
    )
    return (start, origin, True) if tags else (start[:-1], [start[-1]], False)


def _body_requests(context: BuildContext, body: Configured) -> dict[str, Ids]:
    """How the body's encoder asks for each target that this run may need."""
    base = body.config.control
    if base.usual_target is None:
        return {}
    tokenizer = ModelTokenizer(base, body.assets.tokenizer)
    targets = [base.usual_target, *filter(None, map(tokenizer.writes, context.texts.languages))]
    return {target: tokenizer.request(next(iter(base.reads), "en"), target).prefix for target in targets}
