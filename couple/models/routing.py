"""Routing: which encoder and decoder serve a direction. It needs no weights."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, Literal

from couple.families.control import SourceAs
from couple.models.config import Manifest, Side, TrainingHistory
from couple.models.framing import Framing, ModelTokenizer, is_told_by, source_frame, target_frame
from couple.spec.values import split_pair, suggestion
from couple.text.names import capitalises_nouns, usual_script
from langbins.directions import Direction, Route
from langbins.errors import InputError
from langbins.languages import near

Status = Literal["trained", "pretrained", "zero-shot", "unavailable"]
_LISTED_LANGUAGES = 12


class Router:
    """Chooses the route for a direction, and keeps track of which routes training has made usable."""

    def __init__(self, manifest: Manifest, tokenizers: Mapping[str, Any]) -> None:
        self.manifest = manifest
        self.tokenizers = {
            name: ModelTokenizer(model.control, tokenizers[name]) for name, model in manifest.models.items()
        }
        self.anchor = next(iter(manifest.models))

    def route_for(self, direction: Direction) -> Route:
        """The first listed model that reads the source, and the first that writes the target."""
        for route in self._routes(direction):
            return route
        reader = self._serving(direction.source, "reads", ModelTokenizer.reads)[0]
        writer = self._serving(direction.target, "writes", ModelTokenizer.writes)[0]
        raise InputError(f"No route serves {direction}: {self._uncoupled(Route(reader, writer))}")

    def serves(self, route: Route, direction: Direction) -> bool:
        encoder, decoder = (self.tokenizers[name] for name in route)
        has_languages = encoder.reads(direction.source) and decoder.writes(direction.target)
        return bool(has_languages) and not self._uncoupled(route)

    def _uncoupled(self, route: Route) -> str | None:
        """Says why a route's two models cannot be coupled, if they cannot."""
        encoder, decoder = (self.manifest.models[name] for name in route)
        if route.encoder != route.decoder and encoder.control.decoder_only:
            return (
                f'"{route.encoder}" is decoder-only, so it has no states to give to "{route.decoder}". '
                "Add an encoder that reads the source."
            )
        is_reached = route.decoder == self.anchor or decoder.bridge_layers is not None
        if self.source_as(route) == "prefix" and not (decoder.control.prefix_prompt and is_reached):
            return (
                f'"{route.decoder}" has no bridge from "{route.encoder}". '
                "To couple them, list the published model after that one."
            )
        return None

    def parse_route(self, text: str) -> Route:
        route = Route(*split_pair(text, f"{self.anchor}:{self.anchor}"))
        for name in route:
            if name not in self.tokenizers:
                raise InputError(f'There is no model "{name}". {suggestion(name, list(self.tokenizers))}')
        return route

    def available_route(self, direction: Direction, wanted: str | None = None) -> Route:
        """The route that translates a direction, or an error that says why there is none."""
        route = self.parse_route(wanted) if wanted else self.route_for(direction)
        if not self.serves(route, direction):
            raise InputError(
                f"The route {route} does not serve {direction}. Use {self.route_for(direction)}."
            )
        # Of several runs, an earlier one may list a language that only a later one was trained on.
        for candidate in [route] if wanted else self._routes(direction):
            if not self.obstacle(direction, candidate):
                return candidate
        raise InputError(
            f"{direction} is unavailable on the route {route}: {self.obstacle(direction, route)}"
        )

    def framing(
        self, direction: Direction, route: Route, *, variety: str | None = None, machine_made: bool = False
    ) -> Framing:
        encoder, decoder = (self.tokenizers[name] for name in route)
        source = source_frame(encoder, decoder, direction, machine_made)
        target = target_frame(decoder, direction.target, variety, self.source_as(route))
        script = self.label_script(direction, route)
        # A model that learned its labels on another source language would take German's nouns for names.
        if script and capitalises_nouns(direction.source) and self.status(direction, route) != "trained":
            script = ""
        return Framing(direction, route, encoder, decoder, source, target, self.source_as(route), script)

    def source_as(self, route: Route) -> SourceAs:
        """How the route's writer gets the source."""
        own = self.manifest.models[route.decoder].control.source_as
        return "prefix" if own == "text" and route.encoder != route.decoder else own

    def label_script(self, direction: Direction, route: Route) -> str | None:
        """The script of the names that get copy labels, or None for a route that takes no labels."""
        own = [name for name in route if self.manifest.models[name].has_own_vocabulary]
        if not own or direction.denoising or self._lacking_labels(direction, route):
            return None
        target = self._own(direction, route).target
        return self.manifest.history(route.decoder).writes_labels.get(target, usual_script(target))

    def learn_labels(self, direction: Direction, route: Route, script: str, fresh: Collection[str]) -> None:
        """Notes that the `fresh` models of a route learn copy labels, unless its other model never did."""
        source, target = self._own(direction, route)
        if not self._lacking_labels(direction, route).issubset(fresh):
            return
        if route.encoder in fresh:
            reader = self._experience(route.encoder)
            reader.reads_labels = sorted({*reader.reads_labels, source})
        if route.decoder in fresh:
            self._experience(route.decoder).writes_labels[target] = script

    def translated_stems(self, direction: Direction, route: Route) -> set[str] | None:
        """The stems of the capitalised words that the route learned to translate, or None if unknown."""
        key = str(self._own(direction, route))
        known = [own[key] for name in route if key in (own := self.manifest.history(name).translated_stems)]
        return set().union(*known) if known else None

    def learn_stems(
        self, direction: Direction, route: Route, stems: set[str], fresh: Collection[str]
    ) -> None:
        """An earlier model that noted no stems gets none, since it may know many more than these."""
        key = str(self._own(direction, route))
        for name in route:
            if name in fresh or key in self.manifest.history(name).translated_stems:
                self._experience(name).add_stems(key, stems)

    def _lacking_labels(self, direction: Direction, route: Route) -> set[str]:
        """The route's models that have their own vocabulary and never learned labels in this language."""
        reader, writer = map(self.manifest.history, route)
        known = reader.reads_labels, writer.writes_labels
        return {
            name
            for name, language, languages in zip(route, self._own(direction, route), known, strict=True)
            if self.manifest.models[name].has_own_vocabulary and language not in languages
        }

    def bridges(self, route: Route) -> list[tuple[str, Side]]:
        """The bridges that a route crosses, in order."""
        sender, receiver = (self._space(name) for name in route)
        crossed: list[tuple[str, Side]] = (
            [] if sender == receiver else [(sender, "outward"), (receiver, "inward")]
        )
        return [
            (name, side) for name, side in crossed if self.manifest.models[name].bridge_layers is not None
        ]

    def status(self, direction: Direction, route: Route | None = None) -> Status:
        try:
            route = self.available_route(direction, str(route) if route else None)
        except InputError:
            return "unavailable"
        if str(route) in self.manifest.trained.get(str(self._own(direction, route)), []):
            return "trained"
        model = self.manifest.models[route.encoder]
        taught = route.encoder != route.decoder or any(map(model.must_learn, self._own(direction, route)))
        return "zero-shot" if taught else "pretrained"

    def anchor_is_tied(self) -> bool:
        """Whether anything ties the anchor's encoder to its decoder, as zero-shot routes need."""
        own = str(Route(self.anchor, self.anchor))
        return bool(self.manifest.models[self.anchor].source) or any(
            own in routes for routes in self.manifest.trained.values()
        )

    def obstacle(self, direction: Direction, route: Route) -> str | None:
        for name, skill in self._skills(direction, route):
            if skill not in self.manifest.skills(name):
                if skill.startswith("ask"):
                    return (
                        f'"{route.decoder}" is told its target on the source side, and "{name}" never '
                        f'learned to {skill}. Train on a corpus with "translate" for that language, as '
                        "`couple add-language --teach` does."
                    )
                what = f"to {skill}" if " " in skill else f"on its {skill} bridge"
                return f'"{name}" was never trained {what}. Train it on a direction that does.'
        return None

    def learn(self, direction: Direction, route: Route, learners: Collection[str]) -> None:
        """Notes that a gradient came this way. `learners` are the models that train more than bridges."""
        for name, skill in self._skills(direction, route):
            skills = self._experience(name).skills
            if skill not in skills and (name in learners or not skill.startswith(("read", "write"))):
                skills.append(skill)
                skills.sort()
        routes = self.manifest.trained.setdefault(str(self._own(direction, route)), [])
        if str(route) not in routes:
            routes.append(str(route))

    def stretch(self, framing: Framing) -> float:
        """How many target tokens to expect for a source token."""
        places = self._stretch_places(framing.direction, framing.route)
        return max(self.manifest.history(name).stretch.get(key, 1.0) for name, key in places)

    def widen(self, direction: Direction, route: Route, ratio: float, learners: Collection[str]) -> None:
        """A frozen decoder keeps its own stretch, since a wider cap would change its old routes' outputs."""
        name, key = self._stretch_places(direction, route)[0 if route.decoder in learners else -1]
        stretch = self._experience(name).stretch
        stretch[key] = max(stretch.get(key, 1.0), ratio)

    def _stretch_places(self, direction: Direction, route: Route) -> list[tuple[str, str]]:
        target = self._own(direction, route).target
        foreign = [(route.encoder, f"into {target}")] if route.encoder != route.decoder else []
        return [(route.decoder, target), *foreign]

    def _experience(self, name: str) -> TrainingHistory:
        return self.manifest.experience.setdefault(name, TrainingHistory())

    def _own(self, direction: Direction, route: Route) -> Direction:
        """A direction in the codes of the route's models."""
        encoder, decoder = (self.tokenizers[name] for name in route)
        return Direction(encoder.reads(direction.source) or "", decoder.writes(direction.target) or "")

    def _skills(self, direction: Direction, route: Route) -> Iterator[tuple[str, str]]:
        """What a route needs to have been trained in, by model."""
        source, target = self._own(direction, route)
        if self.manifest.models[route.encoder].must_learn(source):
            yield route.encoder, f"read {source}"
        if self.manifest.models[route.decoder].must_learn(target):
            yield route.decoder, f"write {target}"
        yield from self.bridges(route)
        encoder, decoder = (self.tokenizers[name] for name in route)
        if is_told_by(encoder, decoder) and not (encoder.control.told_at_source and encoder.writes(target)):
            yield route.encoder, f"ask for {target}"

    def _routes(self, direction: Direction) -> Iterator[Route]:
        readers = self._serving(direction.source, "reads", ModelTokenizer.reads)
        writers = self._serving(direction.target, "writes", ModelTokenizer.writes)
        routes = (Route(encoder, decoder) for encoder in readers for decoder in writers)
        return (route for route in routes if self.serves(route, direction))

    def _space(self, name: str) -> str:
        """The model whose bridges this one uses: without its own, a derived model speaks as its body does."""
        model = self.manifest.models[name]
        return model.body if model.body and model.bridge_layers is None else name

    def _serving(
        self, language: str, verb: str, own_code: Callable[[ModelTokenizer, str], str | None]
    ) -> list[str]:
        codes = {
            name: code
            for name, tokenizer in self.tokenizers.items()
            if (code := own_code(tokenizer, language))
        }
        if codes:
            # A model made for pt-BR goes before an earlier one that serves it as pt.
            return sorted(codes, key=lambda name: "-" in language and codes[name] != language)
        known = sorted(
            {code for tokenizer in self.tokenizers.values() for code in getattr(tokenizer.control, verb)}
        )
        listed = known if len(known) <= _LISTED_LANGUAGES else near(language, known)
        label = "They" if listed is known else "Of the near ones, they"
        hint = f" {label} {verb.removesuffix('s')}: {', '.join(listed)}." if listed else ""
        raise InputError(
            f'No model {verb} "{language}".{hint} To add it, use `couple add-language`, or list it under '
            f'a model\'s "{verb}" or "languages" in the spec.'
        )
