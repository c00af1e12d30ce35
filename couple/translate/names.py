"""Decides which words count as names on a route, and whether a lost one is carried past the model."""

from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache

from couple.models.framing import Framing
from couple.models.routing import Router
from couple.text.names import Names, common_words


def names_on(framing: Framing, router: Router, lock: AbstractContextManager[object]) -> Names:
    """The tokenizer is used under `lock`."""

    @cache
    def is_one_piece(word: str) -> bool:
        with lock:
            before, after = framing.encoder.source.encode(["a", f"a {word}"])
        return len(after) == len(before) + 1

    stems = router.translated_stems(framing.direction, framing.route)
    names = Names.of(framing.direction, framing.label_script, common_words(is_one_piece, stems))
    # A bridge from an encoder-only model passes on what a word means far better than how it is spelled.
    if framing.encoder.control.encoder_only:
        return replace(names, is_carried=bool)
    # Only a pretrained vocabulary tells a name from an ordinary word with a capital. And a pretrained
    # decoder may rightly translate a name that no training sentence had.
    reader, writer = (router.manifest.models[name] for name in framing.route)
    if stems is None or reader.has_own_vocabulary or not writer.has_own_vocabulary:
        return names
    return replace(names, is_carried=lambda word: not names.is_common(word))
