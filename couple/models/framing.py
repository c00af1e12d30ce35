"""The control ids round a text, for one direction on one route."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import regex

from couple.decoding.constraint import Constraint
from couple.families.control import SOURCE_END, ControlTokens, Ids, SourceAs
from couple.pretrained.load_cache import once
from couple.spec.values import suggestion
from couple.text.copying import Labelled
from couple.vocab import Codec
from couple.vocab.tokens import SPACE, token_ids
from langbins.directions import Direction, Route
from langbins.errors import InputError
from langbins.languages import best_match, english_name
from langbins.plan.bins import Frame


@dataclass(frozen=True, eq=False)
class ModelTokenizer:
    """A model's tokenizer together with its control tokens."""

    control: ControlTokens
    tokenizer: Any

    @cached_property
    def source(self) -> Codec:
        chat, rules = self.control.chat, self.control.text_rules
        controls = chat.controls if chat else ()
        # For a vocabulary of NLLB's size it takes seconds to make.
        codec = once(
            ("codec", self.tokenizer, rules, controls),
            lambda: Codec(self.tokenizer, rules=rules, controls=controls),
        )
        return codec.behind(chat.source_lead) if chat else codec

    @cached_property
    def target(self) -> Codec:
        if chat := self.control.chat:
            return self.source.behind(chat.target_lead if self.control.source_as == "text" else "")
        if hasattr(self.tokenizer, "spm_target"):
            return Codec(self.tokenizer, target=True, rules=self.control.text_rules)
        return self.source

    @cached_property
    def number_openers(self) -> Ids:
        """The tokens that begin a word with a digit. Ġ is the space of a byte-level vocabulary."""
        opens = regex.compile(rf"[{SPACE}Ġ]\p{{P}}?\d").match
        return tuple(
            sorted(index for piece, index in token_ids(self.tokenizer, True).items() if opens(piece))
        )

    def reads(self, language: str) -> str | None:
        """The model's own code for a language that it reads."""
        return best_match(language, self.control.reads)

    def writes(self, language: str) -> str | None:
        return best_match(language, self.control.writes)

    def varieties(self, language: str) -> dict[str, int]:
        return self.control.varieties.get(self.writes(language) or "", {})

    def source_frame(
        self, source: str, target: str | None, prompt: str | None = None, machine_made: bool = False
    ) -> Frame:
        """The ids round a source. With a `target`, they ask for that as `request` does."""
        control = self.control
        request = self.request(source, target, prompt) if target else Frame((), ())
        opening = control.reads.get(self.reads(source) or "", ())
        if control.encoder_only and min(request.prefix, default=0) < 0:
            # These ids are the bridge's. At the end, they move no token of the text from its position.
            return Frame(opening, control.source_closing + request.prefix)
        return Frame(
            opening + request.prefix + (control.machine_mark if machine_made else ()),
            request.suffix + control.source_closing,
        )

    def request(self, source: str, target: str, prompt: str | None = None) -> Frame:
        """Returns the ids that ask for a target: this model's tag, else its own prompt, else `prompt`."""
        if tagged := best_match(target, self.control.requests):
            return Frame(self.control.requests[tagged], ())
        names = {"source_name": english_name(source), "target_name": english_name(target)}
        if chat := self.control.chat:
            text = chat.template.format(source="\0", source_code=source, target_code=target, **names)
            return self._turn(*text.split("\0", 1))
        template = self.control.prompt or prompt or "({target_name}) "
        before, found, after = template.partition("{source}")
        if not found and self.control.source_as == "text":
            after = SOURCE_END
        return Frame(self._ids_before_text(before.format(**names)), self._ids(after.format(**names)))

    def after_states(self, target: str) -> Ids:
        """Returns the ids that follow another model's states, and ask this model for a target."""
        assert self.control.prefix_prompt is not None
        closing = self.control.prefix_prompt.closing.format(target_name=english_name(target))
        return self._turn("", closing).suffix

    def _turn(self, before: str, after: str) -> Frame:
        """Returns the ids that the stock tokenizer gives these texts on either side of a word."""
        texts = [before + "a", before.rstrip(" "), "a" + after, "a", after]
        opened, opening, closed, word, closing = self.tokenizer(texts, add_special_tokens=False)["input_ids"]
        [own] = self.source.encode(["a"])
        return Frame(
            tuple(opened[: -len(own)] if opened[-len(own) :] == own else opening),
            tuple(closed[len(word) :] if closed[: len(word)] == word else closing),
        )

    def _ids(self, text: str) -> Ids:
        return tuple(self.source.encode([text])[0])

    def _ids_before_text(self, text: str) -> Ids:
        """Tokenises a prompt, without its last space if the tokenizer puts one before the next word."""
        joined, word = self._ids(text + "a"), self._ids("a")
        return joined[: -len(word)] if word and joined[-len(word) :] == word else self._ids(text)


@dataclass(frozen=True, eq=False)
class Framing:
    """The ids that go round the source and the target of one direction on one route."""

    direction: Direction
    route: Route
    encoder: ModelTokenizer
    decoder: ModelTokenizer
    source: Frame
    target: Frame
    source_as: SourceAs
    # The script of the names that get copy labels: empty for numbers alone, and None for no labels.
    label_script: str | None = None
    constraint: Constraint = field(default_factory=Constraint)

    @property
    def copies(self) -> bool:
        return self.label_script is not None

    @property
    def forbidden(self) -> Ids:
        """The tokens that the constraint rules out."""
        return self.decoder.number_openers if self.constraint.no_numbers else ()

    def labelled(self, source: str) -> Labelled:
        """A source text as the encoder reads it."""
        return Labelled(source) if self.label_script is None else Labelled.of(source, self.label_script)

    @property
    def source_room(self) -> int:
        """How many tokens of text a source may have."""
        room = self.encoder.control.positions - self._source_controls
        if self.source_as == "prefix":
            room = min(room, (self.decoder.control.positions - self.target_start(self._source_controls)) // 2)
        return max(room // 2 if self.source_as == "text" else room, 1)

    @property
    def _source_controls(self) -> int:
        return len(self.source.prefix) + len(self.source.suffix)

    def target_start(self, source_tokens: Any) -> Any:
        """How many of the decoder's positions lie before the target's text, for a source of this length."""
        opening = self.decoder.control.opening(self.source_as)
        return len(opening) + (0 if self.source_as == "memory" else source_tokens) + len(self.target.prefix)

    def fits(self, source_tokens: np.ndarray, target_tokens: np.ndarray) -> np.ndarray:
        """Which pairs of these lengths the models have positions for."""
        source = source_tokens + self._source_controls
        target = target_tokens + self.target_start(source)
        return (source <= self.encoder.control.positions) & (target <= self.decoder.control.positions)


def is_told_by(encoder: ModelTokenizer, decoder: ModelTokenizer) -> bool:
    """True if the encoder's input must name the target. A decoder-only model names it in its own prompt."""
    return decoder.control.told_at_source and (encoder is decoder or not decoder.control.decoder_only)


def source_frame(
    encoder: ModelTokenizer, decoder: ModelTokenizer, direction: Direction, machine_made: bool
) -> Frame:
    wanted = direction.target if is_told_by(encoder, decoder) else encoder.control.usual_target
    return encoder.source_frame(direction.source, wanted, decoder.control.prompt, machine_made)


def target_frame(decoder: ModelTokenizer, language: str, variety: str | None, source_as: SourceAs) -> Frame:
    own = decoder.writes(language) or ""
    prefix, known = decoder.control.writes[own], decoder.varieties(language)
    variety = variety or decoder.control.usual_variety.get(own)
    if variety is not None:
        if variety not in known:
            hint = (
                suggestion(variety, list(known)) if known else "It was trained on none: leave out --variety."
            )
            raise InputError(f'The model has no variety "{variety}" of {language}. {hint}')
        prefix += (known[variety],)
    if source_as == "prefix" and (around := decoder.control.prefix_prompt):
        return Frame(decoder.after_states(language) + prefix, (around.end,))
    return Frame(prefix, (decoder.control.end,))
