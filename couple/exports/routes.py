"""Which route to export, what it translates, and what it needs of its run. None of this needs weights."""

from dataclasses import dataclass
from itertools import chain, product

from couple.console import warn
from couple.models.config import Manifest
from couple.models.restore import SystemState, carry_over
from couple.models.routing import Router
from langbins.directions import Direction, Route, listed
from langbins.errors import InputError
from langbins.languages import best_match


@dataclass(frozen=True)
class Offer:
    """What a route translates: from each of `reads` into each of `writes`."""

    route: Route
    reads: list[str]
    writes: list[str]
    trained: list[Direction]
    # The direction that a model card shows, and that a transformers export takes by default.
    example: Direction


def weightless(manifest: Manifest) -> Router:
    return Router(manifest, dict.fromkeys(manifest.models))


def offer(router: Router, route: Route, wanted: Direction | None = None) -> Offer | None:
    """Describes what a route translates, with `wanted` as its example. Returns None if nothing."""

    def available(direction: Direction) -> bool:
        return router.serves(route, direction) and not router.obstacle(direction, route)

    encoder, decoder = (router.manifest.models[name].control for name in route)
    noted = (text for text, routes in router.manifest.trained.items() if str(route) in routes)
    trained = [direction for text in noted if available(direction := Direction(*text.split(":")))]
    every = [*trained, *map(Direction._make, product(encoder.reads, decoder.writes))]
    translating = (direction for direction in every if not direction.denoising)
    example = next(filter(available, chain([wanted] if wanted else [], translating, every)), None)
    if example is None:
        return None
    reads = [code for code in encoder.reads if available(Direction(code, example.target))]
    writes = [code for code in decoder.writes if available(Direction(example.source, code))]
    return Offer(route, reads, writes, trained, example)


def required_offer(router: Router, route: Route, wanted: Direction | None = None) -> Offer:
    if found := offer(router, route, wanted):
        return found
    raise InputError(
        f"The route {route} translates nothing, since a part of it was never trained or cannot be coupled. "
        f"The trained routes are: {listed(trained_routes(router))}."
    )


def trained_routes(router: Router) -> list[Route]:
    texts = dict.fromkeys(chain.from_iterable(router.manifest.trained.values()))
    return [router.parse_route(text) for text in sorted(texts)]


def chosen_direction(router: Router, source: str | None, target: str | None) -> Direction:
    """Completes --from and --to. A missing side is taken from the only trained direction that fits."""
    if source and target:
        return Direction(source, target)
    trained = [one for one in _translating(router) if best_match(source or target or "", [one[not source]])]
    if len(trained) != 1:
        raise InputError(
            f"Give both --from and --to. The trained directions are: {listed(_translating(router))}."
        )
    return trained[0]


def usual_route(router: Router, format: str) -> Route:
    """Returns the only route that was trained to translate or, among several, the anchor's own."""
    translating = _translating(router)
    routes = sorted({route for own in translating.values() for route in own}) or trained_routes(router)
    own = Route(router.anchor, router.anchor)
    if len(routes) < 2:
        return routes[0] if routes else own
    if own in routes:
        others = listed(route for route in routes if route != own)
        warn(f"A {format} export holds one route: {own}. It leaves out {others}; --route picks another.")
        return own
    if not (held := [route for route in routes if not _obstacle(router, route, format)]):
        return routes[0]  # Its refusal names the formats that can hold it.
    ways = [f"--from {one.source} --to {one.target}" for one, own in translating.items() if own[0] in held]
    raise InputError(
        f"A {format} export holds one route. Give --route with one of: {listed(held)}. "
        f"Or name the direction, as in {' or '.join(ways[:2])}. --format bundle holds them all."
    )


def require_holdable(router: Router, route: Route, format: str) -> None:
    if obstacle := _obstacle(router, route, format):
        raise InputError(obstacle)


def _obstacle(router: Router, route: Route, format: str) -> str | None:
    models, cause = router.manifest.models, ctranslate2_obstacle(router, route)
    bodies = {models[name].body or name for name in route}
    if format == "transformers" and (cause or router.bridges(route) or len(bodies) > 1):
        return (
            f"The route {route} joins two networks, and a transformers folder holds one. "
            f"Use --format pack{'' if cause else ' or --format ctranslate2'}."
        )
    return f"{cause} Use --format pack." if format == "ctranslate2" and cause else None


def ctranslate2_obstacle(router: Router, route: Route) -> str | None:
    """Says why CTranslate2 cannot hold a route, as far as that shows without its networks."""
    models = router.manifest.models
    if models[route.encoder].control.encoder_only:
        return (
            f'The route {route} reads with the encoder-only model "{route.encoder}", which CTranslate2 '
            "cannot join to a decoder."
        )
    if models[route.decoder].control.decoder_only and route.encoder != route.decoder:
        return f"The route {route} gives a language model an encoder's states, which CTranslate2 cannot do."
    if layered := [name for name, _ in router.bridges(route) if models[name].bridge_layers]:
        return (
            f'The route {route} crosses a bridge of "{layered[0]}" that has layers, and CTranslate2 holds '
            'only affine ones, as "bridge": "linear" trains.'
        )
    return None


def _translating(router: Router) -> dict[Direction, list[Route]]:
    """Returns the trained directions, without denoising, and their routes."""
    trained = {Direction(*text.split(":")): routes for text, routes in router.manifest.trained.items()}
    return {
        one: list(map(router.parse_route, routes)) for one, routes in trained.items() if not one.denoising
    }


def narrowed(saved: SystemState, route: Route) -> SystemState:
    """Keeps only the route's models, their bodies and the anchor."""
    models = saved.manifest.models
    needed = {saved.anchor, *route, *(models[name].body for name in route)}
    manifest = Manifest(models={name: model for name, model in models.items() if name in needed})
    carry_over(saved.manifest, {name: name for name in manifest.models}, manifest)
    tensors = {name: tensor for name, tensor in saved.tensors.items() if name.partition(".")[0] in needed}
    return SystemState(saved.folder, manifest, tensors)
