"""Chooses how a direction is translated: by which system, and whether through a third language."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from langbins.directions import Direction, Route
from langbins.errors import InputError
from langbins.languages import best_match, english_name

if TYPE_CHECKING:
    from couple.models.routing import Router

# The best first.
_STATUSES = ("trained", "pretrained", "zero-shot")


class Leg(NamedTuple):
    """One pass through a model: a direction, on a route of one of the systems."""

    direction: Direction
    system: str
    route: Route
    status: str
    # True for a zero-shot route where nothing ties the anchor's encoder to its decoder.
    is_loose: bool


class Planner:
    """Finds the one or two legs of a direction among some systems, which it knows by name.

    A direct route goes before a pivot, unless it is loose. With a `pivot`, zero-shot routes give way to that.
    """

    def __init__(self, routers: Mapping[str, "Router"], pivot: str | None = None) -> None:
        self.routers, self.pivot = routers, pivot

    def legs(self, direction: Direction, route: str | None = None) -> list[Leg]:
        """Returns the legs, or raises an error that says why there are none. A named `route` is direct."""
        if legs := self._legs(direction, route):
            return legs
        reasons = {}
        for name, router in self.routers.items():
            try:
                router.available_route(direction, route)
            except InputError as error:
                if len(self.routers) == 1:
                    raise
                reasons[name] = error
        raise InputError(
            f"Nothing translates {direction}{'' if route else ', directly or through a third language'}."
            + "".join(f"\n{name}: {reason}" for name, reason in reasons.items())
        )

    def serves(self, direction: Direction, route: str | None = None) -> bool:
        return bool(self._legs(direction, route))

    def directions(self) -> list[Direction]:
        return sorted({*self._direct, *self.pivots})

    @cached_property
    def pivots(self) -> dict[Direction, str]:
        """The directions that go through a third language, each with that language."""
        pairs = set(map(Direction._make, product(self._targets, {one.target for one in self._direct})))
        if not self.pivot and all(router.anchor_is_tied() for router in self.routers.values()):
            pairs -= self._direct
        found = ((one, self._legs(one)) for one in sorted(pairs))
        return {one: legs[0].direction.target for one, legs in found if len(legs) == 2}

    @cached_property
    def zero_shot(self) -> set[Direction]:
        """The directions whose one leg no pair has trained. A pretrained model's own route has none."""
        routers = self.routers.values()
        crossing = {one for router in routers for one in _directions_of(router, added_only=True)}
        return {one for one in crossing if [leg.status for leg in self._legs(one)] == ["zero-shot"]}

    def remarks(self, legs: Sequence[Leg]) -> Iterator[str]:
        """Yields what a user should know of these legs, where they are not the only ones to expect."""
        direction = Direction(legs[0].direction.source, legs[-1].direction.target)
        several = len(self.routers) > 1
        if len(legs) == 2:
            first, second = (f"{x.direction} ({x.status}{f', by {x.system}' * several})" for x in legs)
            middle = english_name(legs[0].direction.target)
            yield f"{direction} goes through {middle}: {first}, then {second}."
        elif several:
            yield f"{direction} is translated by {legs[0].system}."
        if len(legs) == 1 and legs[0].status == "zero-shot" and not legs[0].is_loose:
            yield f"{direction} is zero-shot: no pair has trained it on the route {legs[0].route}."
        if self.pivot and not (len(legs) == 2 and _is_akin(legs[0].direction.target, self.pivot)):
            yield (
                f"--pivot has no effect on {direction}. It is for a direction that is zero-shot or has no "
                f"route, and needs {direction.source}:{self.pivot} and {self.pivot}:{direction.target}."
            )

    def _legs(self, direction: Direction, route: str | None = None) -> list[Leg]:
        leg = self._leg(direction, route)
        direct = [leg] if leg else []
        if route or (leg and leg.status != "zero-shot") or _is_akin(*direction):
            return direct
        if self.pivot and (asked := self._through(direction, self.pivot)):
            return asked
        if leg and not leg.is_loose:
            return direct
        found = filter(None, (self._through(direction, middle) for middle in self._middles(direction)))
        return min(found, key=_rank, default=direct)

    def _leg(self, direction: Direction, wanted: str | None = None) -> Leg | None:
        """Returns the best direct route of any system. Of equally good ones, it is the first system's."""
        found = []
        for name, router in self.routers.items():
            try:
                route = router.available_route(direction, wanted)
            except InputError:
                continue
            status = router.status(direction, route)
            is_loose = status == "zero-shot" and not router.anchor_is_tied()
            found.append(Leg(direction, name, route, status, is_loose))
        return min(found, key=lambda leg: (_STATUSES.index(leg.status), leg.is_loose), default=None)

    def _through(self, direction: Direction, middle: str) -> list[Leg]:
        if any(_is_akin(side, middle) for side in direction):
            return []
        halves = Direction(direction.source, middle), Direction(middle, direction.target)
        legs = [leg for half in halves if (leg := self._leg(half)) and not leg.is_loose]
        return legs if len(legs) == 2 else []

    def _middles(self, direction: Direction) -> set[str]:
        """Returns the languages that the source translates into, and that translate into the target."""
        after, before = (
            {other for code, others in table.items() if _is_akin(side, code) for other in others}
            for side, table in zip(direction, (self._targets, self._sources), strict=True)
        )
        return {code for code in after if code in before or any(_is_akin(code, other) for other in before)}

    @cached_property
    def _direct(self) -> set[Direction]:
        return {direction for router in self.routers.values() for direction in _directions_of(router)}

    @cached_property
    def _targets(self) -> dict[str, list[str]]:
        return _grouped(self._direct)

    @cached_property
    def _sources(self) -> dict[str, list[str]]:
        return _grouped({Direction(target, source) for source, target in self._direct})


def _rank(legs: Sequence[Leg]) -> tuple[object, ...]:
    """Sorts pivots: the fewest zero-shot legs, the most trained ones, English, and then by code."""
    statuses, middle = [leg.status for leg in legs], legs[0].direction.target
    return statuses.count("zero-shot"), -statuses.count("trained"), not _is_akin(middle, "en"), middle


def _directions_of(router: "Router", *, added_only: bool = False) -> Iterator[Direction]:
    manifest = router.manifest
    for route in map(Route._make, product(manifest.models, repeat=2)):
        reads, writes = manifest.learned(route.encoder).reads, manifest.learned(route.decoder).writes
        model = manifest.models[route.encoder]
        if (
            added_only
            and route.encoder == route.decoder
            and not any(map(model.must_learn, [*reads, *writes]))
        ):
            continue
        # What stands in a route's way is the same for every language that its encoder has learned.
        for sample in product(list(reads)[:1], writes):
            one = Direction(*sample)
            if router.serves(route, one) and not router.obstacle(one, route):
                yield from (Direction(source, one.target) for source in reads if source != one.target)


def _grouped(directions: set[Direction]) -> dict[str, list[str]]:
    targets = defaultdict(list)
    for source, target in directions:
        targets[source].append(target)
    return targets


@lru_cache(maxsize=2**16)
def _is_akin(first: str, second: str) -> bool:
    return best_match(first, [second]) is not None
