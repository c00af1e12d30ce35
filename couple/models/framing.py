"""The control ids round a text, for one direction on one route."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from couple.models.signals import Ids, Signals
from couple.models.vocabulary import Codec
from couple.spec.values import suggestion
from langbins.bins import Direction, Frame, Route
from langbins.errors import InputError
from langbins.languages import best_match, english_name


@dataclass(frozen=True, eq=False)
class Speller:
    """One model's way from text to ids and back."""

    signals: Signals
    tokenizer: Any

    @cached_property
    def source(self) -> Codec:
        return Codec(self.tokenizer)

    @cached_property
    def target(self) -> Codec:
        return Codec(self.tokenizer, target=True) if hasattr(self.tokenizer, "spm_target") else self.source

    def reads(self, language: str) -> str | None:
        """The model's own code for a language that it reads."""
        return best_match(language, self.signals.reads)

    def writes(self, language: str) -> str | None:
        return best_match(language, self.signals.writes)

    def varieties(self, language: str) -> dict[str, int]:
        return self.signals.varieties.get(self.writes(language) or "", {})

    def request(self, source: str, target: str, prompt: str | None = None) -> Frame:
        """Asks for a target: by this model's tag, its prompt, or else the given one."""
        if tagged := best_match(target, self.signals.requests):
            return Frame(self.signals.requests[tagged], ())
        template = self.signals.prompt or prompt or "({target_name}) "
        names = {"source_name": english_name(source), "target_name": english_name(target)}
        before, found, after = template.partition("{source}")
        if self.signals.decoder_only and not found:
            after = "\n"
        return Frame(self._ids_before_text(before.format(**names)), self._ids(after.format(**names)))

    def _ids(self, text: str) -> Ids:
        return tuple(self.source.encode([text])[0])

    def _ids_before_text(self, text: str) -> Ids:
        """A prompt's last space belongs to the next word where the tokenizer puts one there anyway."""
        joined, word = self._ids(text + "a"), self._ids("a")
        return joined[: -len(word)] if word and joined[-len(word) :] == word else self._ids(text)


@dataclass(frozen=True, eq=False)
class Framing:
    direction: Direction
    route: Route
    encoder: Speller
    decoder: Speller
    source: Frame
    target: Frame

    @property
    def source_room(self) -> int:
        """How many tokens of text a source may have. A decoder-only model keeps half for the target."""
        signals = self.encoder.signals
        room = signals.positions - len(self.source.prefix) - len(self.source.suffix)
        return max(room // 2 if signals.decoder_only else room, 1)

    def fits(self, source_tokens: np.ndarray, target_tokens: np.ndarray) -> np.ndarray:
        """Which pairs of these lengths the models have positions for."""
        source = source_tokens + len(self.source.prefix) + len(self.source.suffix)
        target = target_tokens + len(self.target.prefix)
        if self.decoder.signals.decoder_only:
            return source + target <= self.decoder.signals.positions
        return (source <= self.encoder.signals.positions) & (target <= self.decoder.signals.positions)


def source_frame(encoder: Speller, decoder: Speller, direction: Direction, machine_made: bool) -> Frame:
    signals = encoder.signals
    wanted = direction.target if decoder.signals.told_at_source else signals.usual_target
    request = encoder.request(direction.source, wanted, decoder.signals.prompt) if wanted else Frame((), ())
    opening = signals.reads[encoder.reads(direction.source) or ""]
    return Frame(
        opening + request.prefix + (signals.machine_mark if machine_made else ()),
        request.suffix + (() if signals.decoder_only else (signals.end,)),
    )


def target_frame(decoder: Speller, language: str, variety: str | None) -> Frame:
    own = decoder.writes(language) or ""
    prefix, known = decoder.signals.writes[own], decoder.varieties(language)
    variety = variety or decoder.signals.usual_variety.get(own)
    if variety is not None:
        if variety not in known:
            hint = (
                suggestion(variety, list(known)) if known else "It was trained on none: leave out --variety."
            )
            raise InputError(f'The model has no variety "{variety}" of {language}. {hint}')
        prefix += (known[variety],)
    return Frame(prefix, (decoder.signals.end,))
