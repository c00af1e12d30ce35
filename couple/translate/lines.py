"""The translation of one text, as a job: its sentences, with their spans and glossary terms."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import regex

from couple.text import capitals, sentences
from couple.text.markup import Markup
from couple.text.names import Names
from couple.text.spans import LINE_BREAK, Kind, Span, find_spans, with_layout
from couple.text.tag_placement import Alignment
from couple.text.tokens import Token, has_letters, render, split_sentences, tokenize, without
from couple.translate.faults import Fault, FaultKind, compare, faults_of
from couple.translate.glossary import Term, missing
from couple.translate.jobs import Answers, Hypothesis, Job, together
from couple.translate.lacking import Lacking
from couple.translate.mending import mended, unsoundness
from couple.translate.options import Decoding
from couple.translate.protection import Candidate, Style, carry
from langbins.directions import Direction
from langbins.store.cleaning import normalise

# A line of zero-width spaces or direction marks looks blank, and stays blank.
_VISIBLE = regex.compile(r"[^\p{Cf}\p{Cc}\s]")
_LINE_BREAKS = regex.compile(f"[{LINE_BREAK}]+")
# The work of placing marks, and the chance of losing a stand-in, grow fast with a sentence's tokens.
_LONGEST_MARKED = 400

Write = Callable[[list[Token]], str]


@dataclass(frozen=True)
class Draft:
    """A translated text, or a part of one."""

    # The best first, and then the alternatives.
    texts: list[str]
    hypotheses: list[Hypothesis] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    # All that the model was given of the text.
    read: str = ""
    # The `texts` of each sentence.
    sentences: list[list[str]] = field(default_factory=list)
    # The translations that the glossary gave for it.
    given: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class LineTranslator:
    """Makes the jobs of one direction. `styles` are the stand-ins that its route can carry."""

    direction: Direction
    styles: Sequence[Style]
    options: Decoding
    lacking: Lacking = field(default_factory=Lacking)
    names: Names = field(default_factory=Names)

    def job(self, text: str, *, plural: bool = False) -> Job[Draft]:
        if not _VISIBLE.search(text):
            return Draft([text if self.options.keep_layout else ""])
        body = text.strip()
        lead, _, trail = text.partition(body) if self.options.keep_layout else ("", "", "")
        if known := self._known(body):
            return Draft([lead + known + trail], given=[known])
        body = body if self.options.keep_layout else _LINE_BREAKS.sub(" ", body)
        spans = find_spans(body, plural=plural) if self.options.protect else []
        tokens = tokenize(body, with_layout(spans, body) if self.options.keep_layout else spans)
        if not self.options.keep_layout:
            tokens = [token._replace(space=" ") if token.space else token for token in tokens]

        choices = [index for index, token in enumerate(tokens) if token.span and token.span.parts]
        chosen = yield from together(self._choice(tokens[index], plural) for index in choices)
        for index, draft in zip(choices, chosen, strict=True):
            tokens[index] = tokens[index]._replace(text=draft.texts[0])
        blocks = list(_blocks(tokens))
        drafts = yield from together(map(self._block, blocks))
        spaces = [block[0].space if index else lead for index, block in enumerate(blocks)]
        parts = [
            part for space, draft in zip(spaces, drafts, strict=True) for part in (Draft([space]), draft)
        ]
        return _joined([*parts, Draft([trail]), *(replace(draft, texts=[""]) for draft in chosen)])

    def _known(self, text: str) -> str | None:
        known = self.options.glossary.line(text) if self.options.glossary else None
        return known if self.options.keep_layout or not known else normalise(known)

    def _choice(self, token: Token, in_plural: bool) -> Job[Draft]:
        """An ICU plural or select: its messages are translated, and its syntax stays."""
        parts = token.span.parts if token.span else ()
        inner = replace(self, options=replace(self.options, keep_layout=True))
        plural = in_plural or parts[0].split(",")[1].strip() != "select"
        drafts = [Draft([part]) for part in parts]
        drafts[1::2] = yield from together(inner.job(message, plural=plural) for message in parts[1::2])
        return _joined(drafts)

    def _block(self, tokens: list[Token]) -> Job[Draft]:
        """Text without a break."""
        if known := self._known(render(tokens)):
            return Draft([known], given=[known])
        if not has_letters(tokens):
            return Draft([render(tokens)])
        parts = split_sentences(tokens, self.direction.source) if self.options.split else [tokens]
        drafts = yield from together(map(self._sentence, parts))
        return _joined(drafts, sentences.separator(self.direction.target))

    def _sentence(self, tokens: list[Token]) -> Job[Draft]:
        """Puts a sentence into a form that the model can read, and translates that."""
        if not self.options.protect:
            return (yield from self._readable(tokens, render))
        source, target = self.direction
        own = {token.span for token in tokens if token.span}
        found = self.options.glossary.terms(without(tokens)) if self.options.glossary else []
        spared = {token.text for term in found for token in tokenize(term.source)}

        def in_capitals(output: list[Token]) -> str:
            return render(
                each if each.span in own else each._replace(text=capitals.in_capitals(each.text, target))
                for each in output
            )

        if is_in_capitals := capitals.is_in_capitals(tokens):
            tokens = capitals.in_ordinary_case(tokens, source, spared)
        tokens, untranslated = self.lacking.as_spans(tokens, source, spared)
        draft = yield from self._readable(tokens, in_capitals if is_in_capitals else render)
        return replace(draft, read=draft.read + untranslated)

    def _readable(self, tokens: list[Token], write: Write) -> Job[Draft]:
        if len(tokens) > _LONGEST_MARKED and (self.options.glossary or any(token.span for token in tokens)):
            return (yield from self._halves(tokens, write))
        attempt = partial(self._attempt, write=write)
        may_mend = self.options.mend and len(tokens) <= _LONGEST_MARKED
        return (yield from mended(tokens, attempt, self.names.is_carried) if may_mend else attempt(tokens))

    def _attempt(self, tokens: list[Token], write: Write) -> Job[Draft]:
        if not has_letters(tokens) and any(token.span for token in tokens):
            return Draft([write(tokens)])
        markup = Markup(tokens)
        words, phrases = markup.words, markup.phrases()
        terms = self.options.glossary.terms(words) if self.options.glossary else []
        candidates, answers = yield from _both(self._with_terms(words, terms), phrases)
        candidates = [each._replace(tokens=_capitalised(each.tokens, words, terms)) for each in candidates]
        hints = {phrase: self._hint(phrase, found) for phrase, found in zip(phrases, answers, strict=True)}

        read, given = render(without(words, spans=True)), " ".join(term.target for term in terms)

        def compared(candidate: Candidate) -> list[Fault]:
            return [
                *faults_of(candidate.hypothesis),
                *compare(words, candidate.tokens, self.direction, given),
            ]

        best, *as_good = (each for each in candidates if _rank(each, terms) == _rank(candidates[0], terms))
        found = compared(best)
        if self.options.mend and any(unsoundness(found)):
            best, *as_good = sorted([best, *as_good], key=lambda each: unsoundness(compared(each)))
            found = compared(best)
        text, faults = _marked(tokens, best, hints, write)
        faults += [
            Fault(FaultKind.TERM, f"{each.source} → {each.target}") for each in missing(terms, best.tokens)
        ]
        faults += found
        kept = " ".join([text, *(term.source for term in terms)])
        faults += (Fault(FaultKind.NAME, name) for name in self.names.lost(read, kept))
        others = (
            [_marked(tokens, each, hints, write)[0] for each in as_good] if self.options.alternatives else []
        )
        texts = list(dict.fromkeys([text, *others]))
        return Draft(texts, [best.hypothesis], faults, read, [texts], [term.target for term in terms])

    def _halves(self, tokens: list[Token], write: Write) -> Job[Draft]:
        middle = len(tokens) // 2
        cut = next((index for index in range(middle, middle * 3 // 2) if tokens[index].space), middle)
        drafts = yield from together(self._readable(half, write) for half in (tokens[:cut], tokens[cut:]))
        whole = _joined(drafts, tokens[cut].space and sentences.separator(self.direction.target))
        return replace(whole, faults=[Fault(FaultKind.TOO_LONG), *whole.faults])

    def _hint(self, phrase: str, hypotheses: list[Hypothesis]) -> str:
        terms = self.options.glossary.terms(tokenize(phrase)) if self.options.glossary else []
        return " ".join([hypotheses[0].text, *(term.target for term in terms)])

    def _with_terms(self, words: list[Token], terms: list[Term]) -> Job[list[Candidate]]:
        """A term is forced only where the model does not write it, since forcing it costs grammar.

        Its translation first takes its place in the source, where the model can still see its gender.
        If the model changes that, a stand-in does.
        """
        if terms and not has_letters(known := _with_targets(words, terms, protected=True)):
            return [Candidate(Hypothesis(""), _as_text(known, words))]
        candidates = sorted((yield from carry(words, self.styles)), key=lambda each: _rank(each, terms))
        forced: set[str] = set()
        for protected in (False, True):
            if not (lacking := {term.target for term in missing(terms, candidates[0].tokens)}):
                break
            forced |= lacking
            shown = _with_targets(
                words, [term for term in terms if term.target in forced], protected=protected
            )
            # One that lost a term's stand-in ranks below the first try, which has a word in its place.
            found = yield from carry(shown, self.styles)
            candidates += [each._replace(tokens=_as_text(each.tokens, words)) for each in found]
            candidates.sort(key=lambda each: _rank(each, terms))
        return candidates


def _both(job: Job[list[Candidate]], phrases: list[str]) -> Job[tuple[list[Candidate], Answers]]:
    def ask() -> Job[list]:
        return (yield list(map(normalise, phrases))) if phrases else []

    candidates, answers = yield from together([job, ask()])
    return candidates, answers


def _rank(candidate: Candidate, terms: Sequence[Term]) -> tuple[object, ...]:
    return len(candidate.lost), len(list(missing(terms, candidate.tokens))) if terms else 0, *candidate.damage


def _with_targets(words: list[Token], terms: Sequence[Term], *, protected: bool) -> list[Token]:
    """The sentence with each term's translation in its place, as plain words or as a span."""
    words = list(words)
    for start, end, _, target in reversed(terms):
        first, *rest = [Token(target, span=Span(0, 0, Kind.WORD))] if protected else tokenize(target)
        words[start:end] = [first._replace(space=words[start].space), *rest]
    return words


def _as_text(tokens: list[Token], words: list[Token]) -> list[Token]:
    """Turns the spans of terms, which are not among the source's `words`, into plain text."""
    own = {token.span for token in words}
    return [token if token.span in own else token._replace(span=None) for token in tokens]


def _capitalised(output: list[Token], source: list[Token], terms: Sequence[Term]) -> list[Token]:
    """A term in lower case gets a capital where it starts a sentence that had one."""
    at, first = (next((i for i, each in enumerate(side) if each.is_word), None) for side in (output, source))
    if at is None or first is None or output[at].span or not source[first].text[0].isupper():
        return output
    word = output[at].text
    terms = [each for each in terms if each.end - each.start < len(source)]  # a whole entry stays as it is
    if word.islower() and any(
        each.target != each.source and render(output[at:]).startswith(each.target) for each in terms
    ):
        return [*output[:at], output[at]._replace(text=word.capitalize()), *output[at + 1 :]]
    return output


def _marked(
    tokens: list[Token], candidate: Candidate, hints: dict[str, str], write: Write
) -> tuple[str, list[Fault]]:
    """A candidate's text with all the spans of the source `tokens`, and the repairs that it took."""
    if not any(token.span for token in tokens):
        return write(candidate.tokens), []
    alignment = Alignment(Markup(tokens, candidate.lost), candidate.tokens, hints)
    marked = alignment.marked()
    # A lost placeholder may have come back on the wrong side of one that was kept.
    turns = iter([token.text for token in tokens if token.span and token.span.positional])
    text = write(
        [each._replace(text=next(turns)) if each.span and each.span.positional else each for each in marked]
    )
    damaged = {*candidate.lost, *candidate.mended}
    details = {
        FaultKind.REPAIRED: [token.text for token in tokens if token.span in damaged],
        FaultKind.TAG: alignment.guessed,
    }
    faults = [Fault(kind, f"{' '.join(spans):.80}") for kind, spans in details.items() if spans]
    return text, faults + [Fault(FaultKind.REORDERED)] * candidate.reordered


def _blocks(tokens: list[Token]) -> Iterator[list[Token]]:
    """Each break alone, and the text between two."""
    start = 0
    for index, token in enumerate(tokens):
        if token.kind is Kind.BREAK:
            yield from filter(None, [tokens[start:index], [token]])
            start = index + 1
    yield from filter(None, [tokens[start:]])


def _joined(drafts: Iterable[Draft], separator: str = "") -> Draft:
    """The nth alternative takes the nth of each part that has one."""
    drafts = list(drafts)
    texts = [
        separator.join(
            filter(None, (draft.texts[rank if rank < len(draft.texts) else 0] for draft in drafts))
        )
        for rank in range(max(len(draft.texts) for draft in drafts))
    ]
    return Draft(
        texts,
        [each for draft in drafts for each in draft.hypotheses],
        [fault for draft in drafts for fault in draft.faults],
        "".join(draft.read for draft in drafts),
        [texts for draft in drafts for texts in draft.sentences],
        [target for draft in drafts for target in draft.given],
    )
