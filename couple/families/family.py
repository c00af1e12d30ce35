"""What all families share. A family overrides only what it does differently."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from couple.families.control import SOURCE_END, ControlTokens, Ids, SourceAs
from couple.vocab import TEXT_RULES
from couple.vocab.tokens import token_ids
from langbins.languages import parse

PROMPT = "translate {source_name} to {target_name}: "


class LogitShape(NamedTuple):
    """The logits are `cap * tanh(scale * head(states) / cap)`, or without a cap `scale * head(states)`."""

    scale: float = 1.0
    cap: float | None = None


class Files(Protocol):
    """What a family reads of a model: its config and tokenizer, as published and as they are now."""

    @property
    def base_config(self) -> Any: ...
    @property
    def base_tokenizer(self) -> Any: ...
    @property
    def tokenizer(self) -> Any: ...
    def network_config(self) -> Any: ...
    def generation_config(self) -> Any: ...


class Family:
    """How one kind of model is loaded and told its languages. A new one is listed in `FAMILIES`."""

    name: str
    model_types: tuple[str, ...]
    auto_class = "AutoModelForSeq2SeqLM"
    # It chooses the model's writer. A model that takes text has no reader.
    source_as: SourceAs = "memory"
    has_writer = True
    # Language tags: what they look like, and whether they name each side's language or ask for a target.
    tag_pattern: str | None = None
    tags_name: Literal["each side", "the target"] = "each side"
    # Tag to language, where the tag's spelling hides the code that users give.
    aliases: ClassVar[Mapping[str, str]] = {}
    # The prompt of a model without tags. Without one, it gets PROMPT once it writes several languages.
    prompt: str | None = None
    # Whether a tokenizer's chat template frames the source.
    chats = False
    # Whether source and target languages differ for good, however the model is trained.
    one_way = False
    overflows_in_fp16 = False
    cross_attention = r"\.encoder_attn"

    def knows(self, model_type: str | None) -> bool:
        return model_type in self.model_types

    def accepts(self, config: Any, tokenizer: Any) -> bool:
        return self.knows(config.model_type)

    def first_version(self) -> "Family":
        """The family that format version 1 took this one for."""
        return self

    def text_config(self, config: Any) -> Any:
        """The config of the network that `mend` returns."""
        return config

    def width(self, config: Any) -> int:
        return config.hidden_size

    def tags(self, tokenizer: Any) -> dict[str, str]:
        """The tokenizer's language tags, by language."""
        if self.tag_pattern is None:
            return {}
        pattern = re.compile(self.tag_pattern)
        found = sorted(
            (index, token) for token, index in token_ids(tokenizer).items() if pattern.fullmatch(token)
        )
        tags: dict[str, str] = {}
        for _, token in found:
            if language := parse(token):
                tags.setdefault(language, token)
        tags |= {
            language: token
            for _, token in found
            if (language := self.aliases.get(token)) and language not in tags
        }
        return tags

    def new_tag(self, language: str) -> str:
        return f"<2{language}>"

    def own_languages(self, assets: Files, tags: Mapping[str, str]) -> tuple[list[str], list[str]]:
        """What the published model reads and writes; empty where that is not known."""
        return list(tags), list(tags)

    def source_opening(self, config: Any, tokenizer: Any) -> Ids:
        return ()

    def ends_source(self, tokenizer: Any) -> bool:
        return True

    def decoder_opening(self, config: Any) -> Ids:
        return (config.decoder_start_token_id,)

    def positions(self, config: Any) -> int:
        return config.max_position_embeddings

    def mend(self, net: Any) -> Any:
        """Returns the network, with what transformers is known to load wrongly put right."""
        return net

    def retie(self, net: Any) -> bool:
        """Drops a stale copy of a tied tensor, which changes the hash. Returns whether there was one."""
        return False

    def banned(self, assets: Files, config: Any) -> Ids:
        """The tokens that the decoder may never write."""
        return ()

    def control_tokens(
        self,
        assets: Files,
        tags: Mapping[str, str],
        reads: Sequence[str],
        writes: Sequence[str],
        prompt: str | None,
    ) -> ControlTokens:
        """The ids that frame these languages. `tags` holds a tag for each of them that needs one."""
        config, tokenizer = assets.network_config(), assets.tokenizer
        own_tags = bool(tags) and self.tags_name == "each side"
        requests = {} if own_tags else {language: _request(tokenizer, tag) for language, tag in tags.items()}
        published = self.own_languages(assets, tags)[1]
        if prompt is None and not tags:
            prompt = self.prompt or (PROMPT if len(writes) > 1 else None)
        if prompt == PROMPT != self.prompt and len(published) == 1:
            # The one language that it always wrote still needs no asking for.
            requests = {published[0]: ()}
        if self.source_as == "text":
            prompt = prompt or "{source}" + SOURCE_END

        def tag(language: str) -> Ids:
            return (tokenizer.convert_tokens_to_ids(tags[language]),) if own_tags else ()

        told_at_source = bool(requests or prompt) and not own_tags
        end = tokenizer.eos_token_id
        usual = [*writes, *requests, *published, "en"][0]
        return ControlTokens(
            reads={language: self.source_opening(config, tokenizer) + tag(language) for language in reads},
            writes={language: self.decoder_opening(config) + tag(language) for language in writes},
            end=end,
            pad=end if tokenizer.pad_token_id is None else tokenizer.pad_token_id,
            positions=self.positions(config),
            machine_mark=tuple(tokenizer("(mt)", add_special_tokens=False)["input_ids"]),
            decoder_only=self.source_as == "text",
            banned=self.banned(assets, config),
            text_rules=TEXT_RULES,
            ends_source=self.ends_source(tokenizer),
            told_at_source=told_at_source,
            requests=requests,
            prompt=prompt or None,
            usual_target=usual if requests or prompt else None,
        )

    def is_fixed(self, name: str) -> bool:
        """Whether a tensor is unused or computed from the config, and so neither trained nor stored."""
        return False

    def logit_shape(self, net: Any) -> LogitShape:
        return LogitShape()


def start_token(tokenizer: Any) -> Ids:
    """The start token, if the tokenizer puts one before a text."""
    first = tokenizer("a")["input_ids"][0]
    return (first,) if first == tokenizer.bos_token_id else ()


def _request(tokenizer: Any, tag: str) -> Ids:
    """The ids that the stock tokenizer puts before a text for this tag: for MADLAD, a space comes first."""
    ids = tokenizer(f"{tag} a", add_special_tokens=False)["input_ids"]
    own = tokenizer.convert_tokens_to_ids(tag)
    return tuple(ids[: ids.index(own) + 1]) if own in ids else (own,)
