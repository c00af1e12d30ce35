"""The control tokens that frame a model's text, as a checkpoint stores them."""

from typing import Literal

from pydantic import BaseModel

Ids = tuple[int, ...]
# How a writer gets its source: an encoder's states by cross-attention, those states in place of the
# embeddings at the start of its own sequence, or its own tokens there.
SourceAs = Literal["memory", "prefix", "text"]
# What ends a source that is given as text, unless the prompt places it.
SOURCE_END = "\n"


class Chat(BaseModel, extra="forbid", frozen=True):
    """A chat template, rendered from its start up to the model's answer."""

    # With a prompt's fields, and also {source_code} and {target_code}. Control tokens are spelled out.
    template: str
    end: str
    # Tokens of the template that users' text must not become, even if the tokenizer takes them for text.
    controls: tuple[str, ...]
    # The whitespace after which each side's text is tokenised.
    source_lead: str
    target_lead: str


class PrefixPrompt(BaseModel, extra="forbid", frozen=True):
    """What goes round another model's states, when a decoder-only model takes them as a prefix."""

    opening: Ids
    # Between the states and the target, with the field {target_name}.
    closing: str
    end: int


class ControlTokens(BaseModel, extra="forbid", frozen=True):
    """The token ids that tell a model what to do: tags, prompts, and start and end tokens.

    They are settled when a model joins a run and stored with it, so a later release frames the text
    exactly as the run was trained.
    """

    # By language: what opens a source, and what a decoder is given before the target.
    reads: dict[str, Ids]
    writes: dict[str, Ids]
    end: int
    pad: int
    positions: int
    # Opens a machine-made source.
    machine_mark: Ids
    decoder_only: bool = False
    encoder_only: bool = False
    # What the decoder may never write.
    banned: Ids = ()
    # Tokens that end an output as `end` does.
    other_ends: Ids = ()
    # Whether `end` follows an encoder's source.
    ends_source: bool = True
    # The version of `TEXT_RULES` in couple.vocab.codec.
    text_rules: int = 1

    # Whether this decoder learns the target language from the source side.
    told_at_source: bool = False
    # How this encoder asks for a target: by these ids, else by the prompt. An encoder-only model's ids are
    # negative: -1, -2 and so on stand for states that its bridge holds.
    requests: dict[str, Ids] = {}
    prompt: str | None = None
    # A chat template holds the prompt, and is used in its place.
    chat: Chat | None = None
    # A decoder-only model has one, unless it was stored before such models could be coupled.
    prefix_prompt: PrefixPrompt | None = None
    # An encoder that always carries a request asks for this language when the decoder needs none.
    usual_target: str | None = None

    # By language and name: a tag that follows the decoder's prefix.
    varieties: dict[str, dict[str, int]] = {}
    # For languages in which every training row names a variety.
    usual_variety: dict[str, str] = {}

    @property
    def languages(self) -> list[str]:
        """The languages that the model reads or writes."""
        return list(self.reads | self.writes)

    @property
    def source_as(self) -> SourceAs:
        """How the model's own route gives the source to its writer."""
        return "text" if self.decoder_only else "memory"

    def opening(self, source_as: SourceAs) -> Ids:
        """The ids that the writer puts before a reader's states."""
        return self.prefix_prompt.opening if self.prefix_prompt and source_as == "prefix" else ()

    @property
    def source_closing(self) -> Ids:
        return (self.end,) if self.ends_source and not self.decoder_only else ()
