"""Decides which directions are trained on which routes, and fills their bins."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from couple.models.build.relatives import relative_of
from couple.models.framing import Framing
from couple.models.system import System
from couple.prepare.copy_labels import labelled_columns, teach_labels
from couple.prepare.corpora import Entry, cleaning_of
from couple.prepare.spelling import spelling_of
from couple.spec.schema import Spec, Stage
from langbins.directions import Direction, Route, directions_in, matches
from langbins.errors import InputError
from langbins.plan.bins import Bin, Slice
from langbins.plan.substitution import Substitution, Words
from langbins.store import Store
from langbins.store.cleaning import Drop, Selection, select, within


class Binner:
    """Fills the bins of each stage, and collects the dropped rows and skipped directions."""

    def __init__(
        self, spec: Spec, system: System, train: Sequence[Entry], valid: Sequence[Entry], store: Store
    ) -> None:
        self._spec, self._system, self._train, self._valid = spec, system, train, valid
        # The directions of a multi-way corpus share each column's ids, in memory as on the disk.
        self._store, self._tokens = store, cache(store.tokens)
        self._spelling, self._words = cache(spelling_of), cache(Words)
        self._bins: dict[tuple[Direction, Route, tuple[Entry, ...]], Bin] = {}
        self.drops: list[Drop] = list(dict.fromkeys(drop for entry in train for drop in entry.table.skipped))
        # Directions that were asked for and are not trained, with the reason.
        self.skipped: dict[Direction, str] = {}

    def teach_labels(self, stage: Stage, trained: Collection[str]) -> None:
        """Chooses the routes of a stage that learn copy labels. It precedes the bins of every stage."""
        fresh = [name for name, model in self._spec.models.items() if model.new or model.derive]
        cases = [
            (direction, route, [each.table for each in entries])
            for direction, entries in self._wanted(stage).items()
            for route in self._routes(direction, trained)
        ]
        router = self._system.router
        origins = {name: relative_of(name, self._spec, router.manifest.models) or name for name in fresh}
        teach_labels(router, cases, origins)

    def bins(self, stage: Stage, trained: Collection[str]) -> list[Bin]:
        """The bins of a stage that trains these parameters."""
        bins = []
        for direction, entries in self._wanted(stage).items():
            bins += self._filled(direction, self._routes(direction, trained), tuple(entries))
        return [bin_ for bin_ in bins if len(bin_)]

    def require_all_used(self, bins: Sequence[Bin]) -> None:
        """A direction or route that the spec names must be trained. Only a `*` may skip."""
        data = self._spec.data
        for bin_ in bins:
            self.skipped.pop(bin_.direction, None)
        lists = [data.directions, *(entry.spec.directions for entry in self._train)]
        lists += [stage.directions for stage in self._spec.stages()]
        for pattern in dict.fromkeys(pattern for patterns in lists for pattern in patterns or []):
            named = "*" not in pattern or not bins
            if named and not any(matches(pattern, bin_.direction) for bin_ in bins):
                raise InputError(f"Nothing trains {pattern}. {self._why_not(pattern)}")
        for route in map(self._system.router.parse_route, data.routes):
            if not any(bin_.route == route for bin_ in bins):
                raise InputError(
                    f"data.routes: {route} serves none of the trained directions, or has nothing to train."
                )

    def _why_not(self, pattern: str) -> str:
        reasons = [
            f"{direction}: {reason}"
            for direction, reason in self.skipped.items()
            if matches(pattern, direction)
        ]
        if reasons:
            return "\n  ".join(["", *reasons[:6]])
        held = "; ".join(
            f"{entry.table.name} holds {', '.join(entry.table.columns) or 'no text'}" for entry in self._train
        )
        return f'No training corpus offers it: {held}. Monolingual text trains a direction such as "et:et".'

    def _wanted(self, stage: Stage) -> dict[Direction, list[Entry]]:
        wanted: dict[Direction, list[Entry]] = {}
        for entry in self._train:
            for direction in directions_in(entry.table):
                if self._wants(entry, stage, direction):
                    wanted.setdefault(direction, []).append(entry)
        return wanted

    def _wants(self, entry: Entry, stage: Stage, direction: Direction) -> bool:
        own, made = entry.spec.directions, entry.spec.translate
        lists = [patterns for patterns in (own, stage.directions) if patterns] or [self._spec.data.directions]
        wanted = all(any(matches(pattern, direction) for pattern in patterns) for patterns in lists)
        if wanted and made and not own and matches(made.direction, direction):
            self.skipped.setdefault(
                direction,
                'It is what "translate" made. To train on that, name it in the corpus\'s "directions".',
            )
            return False
        return wanted

    def _routes(self, direction: Direction, trained: Collection[str]) -> list[Route]:
        router = self._system.router
        try:
            usual = router.route_for(direction)
        except InputError as error:
            self.skipped[direction] = str(error)
            return []
        added = [router.parse_route(route) for route in self._spec.data.routes]
        # An encoder-only model's bridge also learns from the directions that an earlier model reads.
        models, learners = router.manifest.models, {name.partition(".")[0] for name in trained}
        readers = (name for name in models if models[name].control.encoder_only and name in learners)
        added += [Route(name, usual.decoder) for name in readers]
        routes = dict.fromkeys([usual, *(route for route in added if router.serves(route, direction))])
        self.skipped[direction] = f'Its route, {usual}, is frozen. To train it, change "train" of its models.'
        return [route for route in routes if self._system.parameters_on(route, trained)]

    def _filled(self, direction: Direction, routes: list[Route], entries: tuple[Entry, ...]) -> list[Bin]:
        if missing := [route for route in routes if (direction, route, entries) not in self._bins]:
            tables, held_out = [entry.table for entry in entries], [entry.table for entry in self._valid]
            selections = select(tables, direction, cleaning_of(self._spec.data.clean), held_out)
            self._count([drop for selection in selections for drop in selection.drops])
            for route in missing:
                pairs = zip(entries, selections, strict=True)
                slices = [
                    part for entry, kept in pairs for part in self._slices(entry, kept, direction, route)
                ]
                self._bins[direction, route, entries] = Bin(direction, route, tuple(slices))
        if routes:
            reasons = {drop.reason for drop in self.drops if drop.direction == str(direction)}
            self.skipped[direction] = (
                f"No row is left ({'; '.join(sorted(reasons)) or 'none has text'}). See data.clean."
            )
        return [self._bins[direction, route, entries] for route in routes]

    def _slices(self, entry: Entry, kept: Selection, direction: Direction, route: Route) -> Iterator[Slice]:
        """One for each variety that the decoder has a tag for, and one for the other rows."""
        router, table, most = self._system.router, entry.table, self._spec.training.max_tokens
        source_column, target_column = (table.columns[language] for language in direction)
        script, columns = router.label_script(direction, route), (source_column, target_column)
        if script is not None:
            columns = labelled_columns(self._store, table, direction, script)
        source = self._tokens(columns[0], router.tokenizers[route.encoder].source)
        target = self._tokens(columns[1], router.tokenizers[route.decoder].target)
        short = np.maximum(source.lengths, target.lengths)[kept.rows] <= most
        kept = within(table, direction, kept.rows, short, f"over max_tokens ({most})")
        self._count(kept.drops)
        known = router.tokenizers[route.decoder].varieties(direction.target)
        groups: dict[str | None, np.ndarray] = {None: kept.rows}
        for index, variety in enumerate(target_column.varieties):
            if variety in known:
                own = target_column.variety_ids[groups[None]] == index
                groups[variety], groups[None] = groups[None][own], groups[None][~own]
        for name, rows in groups.items():
            machine_made = source_column.machine_made and not direction.denoising
            framing = router.framing(direction, route, variety=name, machine_made=machine_made)
            fits = framing.fits(source.lengths[rows], target.lengths[rows])
            kept = within(table, direction, rows, fits, "longer than the model's positions")
            self._count(kept.drops)
            if len(kept.rows):
                part = Slice(
                    table, kept.rows, source, target, framing.source, framing.target, entry.spec.weight
                )
                yield replace(part, substitution=self._substitution(part, framing))

    def _substitution(self, part: Slice, framing: Framing) -> Substitution | None:
        """Published models copy stand-ins as they are. An own vocabulary, or a reader's bridge, learns it."""
        share, models = self._spec.training.stand_ins, self._system.router.manifest.models
        if (
            not share
            or framing.direction.denoising
            or not (
                framing.encoder.control.encoder_only
                or any(models[name].has_own_vocabulary for name in framing.route)
            )
        ):
            return None
        source, target = self._spelling(framing.encoder, False), self._spelling(framing.decoder, True)
        if not (source and target):
            return None
        longest = int(part.source.lengths[part.rows].max()), int(part.target.lengths[part.rows].max())
        return Substitution(
            self._words(part.source, source), self._words(part.target, target), share, longest
        )

    def _count(self, drops: Sequence[Drop]) -> None:
        """Once, though several routes or stages drop the same rows."""
        self.drops += [drop for drop in drops if drop not in self.drops]
