"""An export's README.md, in the form of a Hugging Face model card."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from huggingface_hub import ModelCardData

from couple.console import printable
from couple.evaluation.faithfulness import share
from couple.exports.licence import Licence, public_name
from couple.exports.provenance import Provenance
from couple.exports.routes import Offer
from couple.exports.scores import Score
from couple.exports.snippets import Controls, literal
from couple.models.config import Manifest
from couple.models.routing import Router
from couple.translate.pivots import Planner
from langbins.directions import Direction
from langbins.languages import best_match, english_name

CARD = "README.md"
# Longer lists of languages are given as codes alone.
_NAMED_LANGUAGES = 24
_MARKUP = re.compile(r"[\\`*\[\]<>|&]")
_INSTALLING = """\
With a network, on the same kind of computer and Python, put the packages beside this folder:

```sh
pip wheel --wheel-dir wheels -r {requirements}
pip wheel --wheel-dir wheels --no-deps PATH_TO_COUPLES_SOURCE
```

Install them where there is no network:

```sh
pip install --no-index --find-links wheels -r {requirements}
pip install --no-index --find-links wheels --no-deps couple
```

Then translate, or serve a page:"""


@dataclass(frozen=True)
class Card:
    """The facts that a model card states."""

    name: str
    format: str
    int8: bool
    manifest: Manifest
    offers: Sequence[Offer]
    scores: Sequence[Score]
    licences: Sequence[Licence]
    provenance: Provenance
    # What a bundle leaves out, in sentences.
    lacks: Sequence[str] = ()

    def text(self, snippet: str, router: Router) -> str:
        parts = [
            self._metadata(),
            f"# {_plain(self.name)}",
            self._summary(),
            *self._verdicts(),
            "## Languages",
            *self._languages(),
            *(_pivots(router) if self.format == "bundle" else ()),
            *map(_plain, self.lacks),
            "## Scores",
            *self._scores(),
            "## How to load it",
            *self._loading(snippet),
            *(_other_directions(router, self.offers[0]) if self._takes_tags else ()),
            "## Training data",
            *self._corpora(),
            "## Licence",
            *self._licence(),
        ]
        # Names of files and folders may hold what would drive the terminal of whoever prints the card.
        return printable("\n\n".join(parts)) + "\n"

    @property
    def _needs_couple(self) -> bool:
        return self.format in ("pack", "bundle")

    @property
    def _takes_tags(self) -> bool:
        """Whether the snippet spells out the control tokens, which a joint tokenizer adds by itself."""
        encoder, decoder = self.offers[0].route
        return self.format == "ctranslate2" or (self.format == "transformers" and encoder == decoder)

    @property
    def _common_licence(self) -> str | None:
        """The licence that every pretrained model and every corpus has, as the hub would spell it."""
        names = [licence.name for licence in self.licences]
        names += [terms.license for terms in self.provenance.corpora]
        spelled = {name and "-".join(name.lower().split()) for name in names}
        return spelled.pop() if len(spelled) == 1 and not self.provenance.unknown else None

    def _metadata(self) -> str:
        codes = (code.partition("-")[0] for offer in self.offers for code in [*offer.reads, *offer.writes])
        metadata = ModelCardData(
            language=sorted(set(codes)),
            license=self._common_licence,
            base_model=[licence.model for licence in self.licences if "/" in licence.model] or None,
            library_name="couple" if self._needs_couple else self.format,
            pipeline_tag="translation",
        )
        return f"---\n{metadata.to_yaml()}\n---"

    def _summary(self) -> str:
        if self.format == "bundle":
            return "Translation models that couple trained, in int8. They need neither torch nor a network."
        if self.format != "pack":
            library = "transformers" if self.format == "transformers" else "CTranslate2"
            return (
                f"A translation model for {library}{', in int8' if self.int8 else ''}: the route "
                f"{_plain(str(self.offers[0].route))} of a run that couple trained."
            )
        references = [
            f"{_plain(name)} is {_plain(public_name(model.source))}, with the hash {model.source.hash}"
            for name, model in self.manifest.models.items()
            if model.source
        ]
        needs = f" It refers to pretrained models, and opens with no others: {'; '.join(references)}."
        return f"A pack of translation models that couple trained.{needs if references else ''}"

    def _verdicts(self) -> Iterator[str]:
        for direction, verdict in self.provenance.verdicts.items():
            source, target = direction.split(":")
            if any(best_match(source, one.reads) and best_match(target, one.writes) for one in self.offers):
                yield f"**{_plain(verdict)}**"

    def _languages(self) -> Iterator[str]:
        rows = []
        for name in self.manifest.models:
            reads = {code for offer in self.offers if offer.route.encoder == name for code in offer.reads}
            writes = {code for offer in self.offers if offer.route.decoder == name for code in offer.writes}
            if reads or writes:
                rows.append([_plain(name), _named(reads), _named(writes)])
        yield _table(["model", "reads", "writes"], rows)
        trained = sorted({str(direction) for offer in self.offers for direction in offer.trained})
        yield (
            f"Trained directions: {', '.join(trained)}. Any other is zero-shot, or as it was pretrained."
            if trained
            else "No direction was trained on this route: each is zero-shot, or as it was pretrained."
        )
        for offer in self.offers:
            untrained = set(offer.reads) - {direction.source for direction in offer.trained}
            if offer.trained and untrained and self.manifest.models[offer.route.encoder].control.encoder_only:
                yield f"Zero-shot on the route {_plain(str(offer.route))}: {_named(untrained)}."

    def _scores(self) -> Iterator[str]:
        routes = {str(offer.route) for offer in self.offers}
        if not (scores := [one for one in self.scores if one.route in routes]):
            yield "None were recorded for these weights. `couple evaluate` scores this folder on a test set."
            return
        header = [
            "direction",
            "data",
            "rows",
            "beams",
            "BLEU",
            "chrF++",
            "names kept",
            "numbers kept",
            "loops",
        ]
        yield _table(header, map(_score_row, scores))
        if seen := sorted({_plain(s.corpus) for s in scores if s.is_validation}):
            yield (
                f"Not a test set: {', '.join(seen)}. It also chose the checkpoint, "
                "so expect somewhat less on other text."
            )
        if self.int8:
            yield "These were measured before quantisation. `couple evaluate` scores this folder itself."
        signed: dict[tuple[str, str], set[str]] = {}
        for s in scores:
            for metric, signature in s.signatures.items():
                signed.setdefault((metric, signature), set()).add(s.direction.partition(":")[2])
        yield "sacreBLEU's signatures:"
        yield "\n".join(
            f"- {metric.replace('bleu', 'BLEU').replace('chrf', 'chrF')} into {', '.join(sorted(targets))}: "
            f"`{signature}`"
            for (metric, signature), targets in signed.items()
        )

    def _loading(self, snippet: str) -> Iterator[str]:
        source, target = self.offers[0].example
        command = f"couple translate {shlex.quote(self.name)} --from {source} --to {target} < input.txt"
        if self.format == "bundle":
            yield _INSTALLING.format(requirements=shlex.quote(f"{self.name}/requirements.txt"))
            command += f"\ncouple serve {shlex.quote(self.name)}"
        yield f"```sh\n{command}\n```"
        if self._needs_couple:
            yield "From Python:"
        else:
            yield "Without couple, give it one sentence at a time, in Unicode's composed form (NFC):"
        yield f"```python\n{snippet}```"
        if self.format == "pack":
            yield (
                "Packs on one anchor can be given together, and translate into each other's languages."
                + (" If a pretrained model lies elsewhere, add `--model NAME=PATH`." if self.licences else "")
            )

    def _corpora(self) -> Iterator[str]:
        if corpora := self.provenance.corpora:
            rows = ([each.name, each.license or "not stated", each.credit or "-"] for each in corpora)
            yield _table(["corpus", "licence", "credit"], ([*map(_plain, row)] for row in rows))
        if unknown := self.provenance.unknown:
            yield f"It holds what {_plain(', '.join(unknown))} learned, from data that is not known here."

    def _licence(self) -> Iterator[str]:
        yield from (_plain(str(licence)) for licence in self.licences)
        if not self.licences:
            yield "It was trained from scratch, so no pretrained model's licence applies."
        yield (
            f"The training data has the licence {_plain(self._common_licence)}."
            if self._common_licence
            else "The terms of the training data may apply too, so this card states no licence for the whole."
        )


def _other_directions(router: Router, offer: Offer) -> Iterator[str]:
    """Yields the changes to the example for each other source, target and variety."""
    (source, target), route = offer.example, offer.route
    example = router.framing(offer.example, route)
    controls = Controls(example)
    usual = controls.of(example)
    cases: list[tuple[Direction, str | None]] = [(Direction(code, target), None) for code in offer.reads]
    for code in offer.writes:
        cases += [(Direction(source, code), variety) for variety in [None, *example.decoder.varieties(code)]]
    lines = []
    for direction, variety in cases:
        own = controls.of(router.framing(direction, route, variety=variety))
        if changes := [f"{name} = {tokens}" for name, tokens in own.items() if tokens != usual[name]]:
            lines.append(f"{'; '.join(changes)}  # {direction}{f' {literal(variety)}' if variety else ''}")
    if lines:
        yield f"For another source or target than in {offer.example}, change these:"
        yield "\n".join(["```python", *lines, "```"])


def _pivots(router: Router) -> Iterator[str]:
    for middle, count in Counter(Planner({"": router}).pivots.values()).most_common():
        yield f"Directions that go through {english_name(middle)}: {count:,}."


def _named(codes: Iterable[str]) -> str:
    ordered = sorted(codes)
    few = len(ordered) <= _NAMED_LANGUAGES
    return ", ".join(f"{english_name(code)} ({code})" if few else code for code in ordered) or "-"


def _score_row(score: Score) -> list[object]:
    scores = _figure(score.bleu), _figure(score.chrf)
    counts = share(score.names), share(score.numbers), "-" if score.loops is None else score.loops
    return [_plain(score.label), _plain(score.corpus), score.rows, score.beams, *scores, *counts]


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}"


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows])


def _plain(text: str) -> str:
    """Escapes a user's text for Markdown."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
