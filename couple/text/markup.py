"""The marks of a sentence, such as tags and emoji, as a tree over its other tokens."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from couple.text.spans import Kind, Span
from couple.text.tokens import Token, has_letters, render, without


class Point(NamedTuple):
    """A single mark, before the source's token at `place`, and the whitespace that followed it."""

    token: Token
    place: int
    after: str


@dataclass(eq=False)
class Pair:
    """Tags around the source's tokens from `start` to `end`. One that is None lies in another sentence."""

    open: Token | None
    start: int
    close: Token | None = None
    end: int = 0
    inside: list["Pair | Point"] = field(default_factory=list)


class Markup:
    """A sentence's `words`, and the `root` of its marks. `lost` placeholders count as marks."""

    def __init__(self, tokens: Sequence[Token], lost: Collection[Span] = ()) -> None:
        self.words = without([token for token in tokens if token.span not in lost])
        stack, place = [Pair(None, 0)], 0
        for token, following in zip(tokens, [*tokens[1:], Token("")], strict=True):
            if token.kind is Kind.OPEN:
                stack.append(Pair(token, place))
                stack[-2].inside.append(stack[-1])
            elif token.kind is Kind.CLOSE:
                closed = stack.pop()
                closed.close, closed.end = token, place
                stack = stack or [Pair(None, 0, inside=[closed])]
            elif token.is_mark or token.span in lost:
                stack[-1].inside.append(Point(token, place, following.space))
            else:
                place += 1
        for pair in stack:
            pair.end = place
        self.root = stack[0]

    def phrase(self, pair: Pair) -> str:
        return render(without(self.words[pair.start : pair.end], spans=True))

    def phrases(self) -> list[str]:
        """Lists the tagged phrases, which are translated alone to be found in the sentence's translation."""
        return list(dict.fromkeys(map(self.phrase, self._partial(self.root))))

    def fills(self, pair: Pair, outer: Pair) -> bool:
        beside = self.words[outer.start : pair.start] + self.words[pair.end : outer.end]
        return not any(token.is_word for token in beside)

    def _partial(self, outer: Pair) -> Iterator[Pair]:
        for pair in outer.inside:
            if isinstance(pair, Pair):
                if has_letters(self.words[pair.start : pair.end]) and not self.fills(pair, outer):
                    yield pair
                yield from self._partial(pair)
