"""Translates ICU messages, with every plural form that the target language needs."""

from collections.abc import Callable
from itertools import groupby
from math import prod

from couple.documents import plurals
from couple.documents.inline import Code, Part, Role, Writer, merged, source_of
from couple.documents.job import Job
from couple.text.icu import Argument, Choice, Message, escape, parse

_MAX_SENTENCES = 100
_NUMBER = Argument("#")
# Flutter takes these for the same case, and lets the later one win.
_EXACT = {"zero": "=0", "one": "=1", "two": "=2"}

# Adds a sentence to the batch. It returns what gives the translation, or None where nothing changed.
AddSentence = Callable[[list[Part]], Callable[[], list[Part] | None]]


def add(job: Job, text: str, add_sentence: AddSentence, *, is_flutter: bool) -> Writer:
    """Adds each sentence that the message can give to the batch."""
    if (message := parse(text, quotes=not is_flutter)) is None:
        job.warn(f"Left untranslated, since it is no valid ICU message: {text[:60]!r}.")
        return lambda: text
    adder = _Adder(job, add_sentence, is_flutter, _sentences(message) <= _MAX_SENTENCES)
    writer = adder.add(message, False, "", is_whole=True)
    return lambda: writer() if any(changed() for changed in adder.changes) else text


class _Adder:
    """Moves the words around a choice into each of its options, so that the model sees whole sentences."""

    def __init__(self, job: Job, add_sentence: AddSentence, is_flutter: bool, moves_words: bool) -> None:
        self._job, self._add_sentence = job, add_sentence
        self._is_flutter, self._moves_words = is_flutter, moves_words
        self.changes: list[Callable[[], bool]] = []

    def add(self, message: Message, in_plural: bool, example: str, is_whole: bool = False) -> Writer:
        choice = next((part for part in message if isinstance(part, Choice)), None)
        if choice is None:
            return self._sentence(message, in_plural, example, is_whole)
        # Inside another choice, `#` would mean that one's number, or nothing.
        if len(message) > 1 and (_NUMBER in message or not self._moves_words):
            pieces = groupby(message, lambda part: part.end if isinstance(part, Choice) else None)
            writers = [self.add(list(piece), in_plural, example) for _, piece in pieces]
            return lambda: "".join(writer() for writer in writers)
        at, counts = message.index(choice), choice.kind != "select"
        options = {
            key: self.add(
                [*message[:at], *option, *message[at + 1 :]],
                in_plural or counts,
                number if counts else example,
            )
            for key, (option, number) in self._options(choice).items()
        }
        return lambda: (
            choice.head + "".join(f" {key} {{{writer()}}}" for key, writer in options.items()) + "}"
        )

    def _options(self, choice: Choice) -> dict[str, tuple[Message, str]]:
        """The source's options and those that the target needs besides, each with an example number."""
        own = {key: option.message for key, option in choice.options.items()}
        options = {key: (option, "") for key, option in own.items()}
        forms = plurals.categories(self._job.target) if choice.kind == "plural" else {}
        if forms is None:
            plurals.warn_unknown(self._job, "Add the forms that it needs to the translated file.")
        for name, form in (forms or {}).items():
            key = _EXACT[name] if self._is_flutter and _EXACT.get(name) in own and name not in own else name
            option = own.get(key, own["other"])
            has_count = any(isinstance(part, Argument) for part in option)
            if name == "one" and not has_count and form.numbers[-1:] > (1,):
                option = own["other"]  # "one file" cannot serve a form that 21 takes too
            options[key] = (option, form.example(option is own["other"]) if len(forms or {}) > 2 else "")
            if key not in own:
                self.changes.append(lambda: True)
        options["other"] = options.pop("other")
        return options

    def _sentence(self, message: Message, in_plural: bool, example: str, is_whole: bool) -> Writer:
        source = merged(
            [
                Code(Role.WORD, part.source, example=example if part == _NUMBER else "")
                if isinstance(part, Argument)
                else str(part)
                for part in message
            ]
        )
        translated = self._add_sentence(source)
        self.changes.append(lambda: translated() is not None)

        def write() -> str:
            parts = translated() or source
            return "".join(
                source_of(part)
                if isinstance(part, Code)
                else part
                if self._is_flutter
                else escape(part, in_plural=in_plural, ends_message=is_whole and place == len(parts))
                for place, part in enumerate(parts, 1)
            )

        return write


def _sentences(message: Message) -> int:
    choices = [part for part in message if isinstance(part, Choice)]
    return prod(sum(_sentences(each.message) for each in choice.options.values()) + 1 for choice in choices)
