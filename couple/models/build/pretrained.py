"""The config of a pretrained model: its languages, tags and vocabulary."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from couple.families.chat import with_chat
from couple.families.control import ControlTokens
from couple.models.build.context import BuildContext, Configured
from couple.models.build.encoder_only import configure_encoder_only
from couple.models.config import ModelConfig
from couple.models.framing import ModelTokenizer
from couple.pretrained.files import ModelFiles
from couple.spec import defaults
from couple.vocab import Codec, Extension, Recipe, Trim
from langbins.languages import best_match, english_name, near


def configure_pretrained(
    context: BuildContext, assets: ModelFiles, earlier: ModelConfig | None = None
) -> Configured:
    """`earlier` is the config that the model had in another run."""
    if not assets.family.has_writer:
        return configure_encoder_only(context, assets, earlier)
    spec = context.spec
    published = {**assets.family.tags(assets.tokenizer), **(earlier.tags if earlier else {})}
    if earlier:
        own = list(earlier.control.reads), list(earlier.control.writes)
    else:
        own = assets.family.own_languages(assets, published)
    reads, writes = _languages(context, assets, own)
    tags, new_tags = _tags(context, assets, published, reads, writes)
    added = [language for language, tag in tags.items() if tag in new_tags]
    if "extend" in spec.vocabulary and all(own):
        added += [code for code in (*reads, *writes) if not best_match(code, [*own[0], *own[1]])]
    # Decoders that were trained on this encoder know it as it was then asked.
    usual = earlier.control.usual_target if earlier else None
    if usual and usual in published:
        tags.setdefault(usual, published[usual])
    prompt = spec.prompt if spec.prompt is not None or earlier is None else earlier.control.prompt
    varieties = context.variety_tags(writes) if "extend" in spec.vocabulary else {}
    recipes: list[Recipe] = []

    def control() -> ControlTokens:
        found = assets.family.control_tokens(assets, tags, reads, writes, prompt)
        # A model of an earlier run goes on as it was trained.
        if assets.family.chats and assets.tokenizer.chat_template and (not earlier or earlier.control.chat):
            found = with_chat(found, assets, prompt) or found
        return found.model_copy(update={"usual_target": usual}) if usual and found.usual_target else found

    if "extend" in spec.vocabulary:
        new_tags |= {tag: [] for named in varieties.values() for tag in named.values()}
        recipes.append(_extension(context, assets, [*reads, *writes], new_tags))
        assets = assets.changed(recipes[-1])
    if earlier:
        for language, named in earlier.control.varieties.items():
            kept = {name: assets.tokenizer.convert_ids_to_tokens(index) for name, index in named.items()}
            varieties[language] = kept | varieties.get(language, {})
    if "trim" in spec.vocabulary:
        recipes.append(_trim(context, assets, context.with_varieties(control(), varieties, assets.tokenizer)))
        assets = assets.changed(recipes[-1])
    framed = context.with_varieties(control(), varieties, assets.tokenizer)
    if assets.family.chats and assets.tokenizer.chat_template and not (earlier or framed.chat):
        context.warn("Its chat template renders no question and answer, so the prompt is used without it.")
    if getattr(assets.base_tokenizer, "legacy_behaviour", False) and not earlier:
        context.warn(
            "Its tokenizer has legacy_behaviour, which puts the language tag last. couple puts it first, as "
            "NLLB was trained. If this copy was fine-tuned the other way, start from the published model."
        )
    if earlier and not recipes:
        framed = framed.model_copy(update={"usual_variety": earlier.control.usual_variety})
    if earlier and context.is_frozen and not recipes:
        framed = framed.model_copy(update={"text_rules": earlier.control.text_rules})
    config = (earlier or ModelConfig(source=assets.source, control=framed)).model_copy(
        update={
            "vocabulary": (*(earlier.vocabulary if earlier else ()), *recipes),
            "tags": (earlier.tags if earlier and "trim" not in spec.vocabulary else {}) | tags,
            "added_languages": tuple(sorted({*(earlier.added_languages if earlier else ()), *added})),
            "control": framed,
        }
    )
    takes_prompt = not tags and (spec.prompt or assets.family.prompt)
    if spec.prompt is not None and takes_prompt and len(writes) > 1 and "{target_name}" not in spec.prompt:
        context.warn(
            f"The prompt has no {{target_name}}, so it asks for {', '.join(writes)} in the same words. "
            'Add the field, or list one language under "writes".'
        )
    return Configured(config, assets)


def tag_like(context: BuildContext, tokenizer: Any, tags: Mapping[str, str], like: str | None) -> list[int]:
    """The ids that a new language's tag starts from: that of `like`, else all."""
    if like and tags:
        if not (found := best_match(like, tags)):
            raise context.error(
                f'"like" must be an added language, or one that the underlying model has a tag for, '
                f'not "{like}".'
                f"{_near(like, tags)}"
            )
        return [tokenizer.convert_tokens_to_ids(tags[found])]
    if like:
        context.warn('"like" has no effect, since the decoder has no language tags to start from.')
    return tokenizer.convert_tokens_to_ids(sorted(set(tags.values())))


def _languages(
    context: BuildContext, assets: ModelFiles, own: tuple[list[str], list[str]]
) -> tuple[list[str], list[str]]:
    """`own` is what the model reads and writes so far."""
    spec = context.spec
    known = [*own[0], *own[1]]
    unclaimed = context.unclaimed()
    added = [code for code in unclaimed if not best_match(code, known)] if "extend" in spec.vocabulary else []
    from_hub = isinstance(spec.from_, str)
    usual = [unclaimed if from_hub and not side else [*side, *added] for side in own]
    if from_hub and assets.family.source_as == "text":
        # Its prompt can name any language, so it would take over what another model is there to read.
        others = (model.reads or [] for name, model in context.whole.models.items() if name != context.name)
        read = list(chain.from_iterable(others))
        usual[0] = [code for code in usual[0] if not best_match(code, read)]
    if "trim" in spec.vocabulary:
        usual = [[code for code in side if context.texts.columns([code])] for side in usual]
    chosen = context.languages(*usual)
    if spec.languages and all(own) and (context.is_frozen or assets.family.one_way):
        # "languages" restricts: t5-small does not come to write English because it reads it.
        reads, writes = (
            [code for code in codes if best_match(code, side) or not best_match(code, known)]
            for codes, side in zip(chosen, own, strict=True)
        )
        return reads, writes
    return chosen


def _tags(
    context: BuildContext,
    assets: ModelFiles,
    published: Mapping[str, str],
    reads: Sequence[str],
    writes: Sequence[str],
) -> tuple[dict[str, str], dict[str, list[int]]]:
    """Each language's tag, and for the tags that must be added, the ids that they start from."""
    start = tag_like(context, assets.tokenizer, published, context.spec.like)
    if not published:
        return {}, {}
    if context.spec.prompt:
        raise context.error(f'A {assets.family.name} model with language tags takes no "prompt". Remove it.')
    tags, new = {}, {}
    for language in [*writes, *reads] if assets.family.tags_name == "each side" else writes:
        if found := best_match(language, published):
            tags[language] = published[found]
        elif "extend" in context.spec.vocabulary:
            tags[language] = assets.family.new_tag(language)
            new[tags[language]] = start
        else:
            raise context.error(
                f'The model has no tag for "{language}".{_near(language, published)} To add the language, '
                'set "vocabulary": "extend", or give it a model of its own with "derive".'
            )
    # An encoder that writes nothing here still expects to be asked for something.
    return tags or dict([next(iter(published.items()))]), new


def _near(language: str, known: Mapping[str, str]) -> str:
    close = near(language, known)
    return f" Near ones: {', '.join(close)}." if close else ""


def _extension(
    context: BuildContext, assets: ModelFiles, languages: list[str], tags: dict[str, list[int]]
) -> Extension:
    texts = context.texts
    size = defaults.vocabulary_size(texts.characters(languages)) // 2
    present = assets.tokenizer.get_vocab()
    tags = {tag: ids for tag, ids in tags.items() if tag not in present}

    def learn() -> Extension:
        return Extension.learn(
            assets.tokenizer, [*texts.sample(languages), *texts.characters(languages)], size, tags
        )

    return texts.learned(Extension, languages, [Codec(assets.tokenizer).fingerprint, size, tags], learn)


def _trim(context: BuildContext, assets: ModelFiles, control: ControlTokens) -> Trim:
    texts, languages = context.texts, control.languages
    if unseen := [language for language in languages if not texts.columns([language])]:
        context.warn(f"The data has no text in {', '.join(unseen)}, so trimming keeps no pieces for it.")
    frames = chain(control.reads.values(), control.writes.values(), control.requests.values())
    keep = {index for ids in (*frames, control.machine_mark) for index in ids}
    keep |= {index for named in control.varieties.values() for index in named.values()}
    names = [english_name(language) for language in [*languages, control.usual_target or "en"]]
    prompts = [(control.prompt or "").format(source_name=name, target_name=name, source="") for name in names]
    tokenizer = ModelTokenizer(control, assets.tokenizer)
    if control.chat:
        turns = [
            tokenizer.request(language, language) for language in [*languages, control.usual_target or "en"]
        ]
        keep |= {
            control.end,
            *control.other_ends,
            *(index for turn in turns for index in (*turn.prefix, *turn.suffix)),
        }
    codecs = list({codec.fingerprint: codec for codec in (tokenizer.source, tokenizer.target)}.values())

    def learn() -> Trim:
        lines = chain(prompts, ["\n"], *texts.columns(languages))
        return Trim.learn(assets.tokenizer, lines, sorted(keep), codecs)

    return texts.learned(
        Trim, languages, [*(codec.fingerprint for codec in codecs), sorted(keep), prompts], learn
    )
