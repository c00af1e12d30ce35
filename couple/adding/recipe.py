"""Chooses the directions that a model can serve, and writes the spec that trains them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from couple.adding.base import Base
from couple.adding.corpus import Reading, codes_of, machine_side, own_codes, pairs_with
from couple.adding.dictionary import dictionary_weight
from couple.adding.family import Family
from couple.adding.options import Addition, Method
from couple.adding.previous import Previous
from couple.spec import defaults
from couple.spec.schema import Clean, CorpusSpec, Data, Derive, ModelSpec, New, Spec
from langbins.directions import Direction
from langbins.errors import InputError
from langbins.languages import best_match, english_name
from langbins.table import Table


@dataclass(frozen=True)
class Recipe:
    """The directions and the models by which languages are added."""

    addition: Addition
    base: Base
    data: Sequence[Reading]
    dictionaries: Sequence[Reading] = ()
    # The model's earlier training in the language, if it had any, and the sentences of that.
    previous: Previous | None = None
    old_sentences: Sequence[Table] = ()
    # Whether the new model also reads the languages that the run only writes.
    reads_too: bool = False

    @property
    def improved(self) -> Previous | None:
        """What this run goes on from. Another method than the earlier one starts anew."""
        is_same = self.previous and self.addition.method in (None, self.previous.method)
        return self.previous if is_same else None

    @cached_property
    def languages(self) -> list[str]:
        """The languages to learn. Where a run is improved, its published model may serve the others given."""
        return [code for code in self.addition.languages if not self.improved or self.improved.has(code)]

    @cached_property
    def family(self) -> Family:
        """The languages of the model that trains."""
        if self.improved:
            return Family(list(dict.fromkeys([*self.languages, *self.improved.added_languages])))
        return Family(
            [code for code in self.languages if not (self._had(code, False) and self._had(code, True))]
        )

    @property
    def tables(self) -> list[Table]:
        return [reading.table for reading in (*self.data, *self.dictionaries)]

    @property
    def sentences(self) -> list[Table]:
        """The corpora of translations, but for the dictionaries."""
        tables = (*(reading.table for reading in self.data), *self.old_sentences)
        return [table for table in tables if len(table.columns) > 1]

    @property
    def dictionary_weight(self) -> float:
        tables = [reading.table for reading in self.dictionaries]
        return dictionary_weight(tables, self.sentences, self.family.languages)

    @property
    def method(self) -> Method:
        if self.improved:
            return self.improved.method
        return self.addition.method or (Method.lora if not self.base.has_encoder else Method.derive)

    @property
    def adds_a_tag(self) -> bool:
        """True if a language tag is added, which `like` gives a start."""
        return not self.improved and self.method is not Method.new and self.base.has_encoder

    @cached_property
    def relative(self) -> Previous | None:
        """The added model that has the language of `like`, from which a derived model starts."""
        like = self.addition.like
        if not (like and self.adds_a_tag and (found := Previous.of(self.addition.model, [like]))):
            return None
        anchor = next(iter(found.manifest.models.values()))
        return found if found.method.freezes and not best_match(like, anchor.control.languages) else None

    @cached_property
    def obstacles(self) -> dict[Direction, str | None]:
        """Each direction of the data to or from a language, and why it is not trained, if it is not."""
        pairs = [pair for table in self.tables for pair in pairs_with(self.languages, table)]
        both_ways = [way for own, other in pairs for way in (Direction(other, own), Direction(own, other))]
        return {direction: self._obstacle(direction) for direction in both_ways}

    @cached_property
    def directions(self) -> list[Direction]:
        return [direction for direction, obstacle in self.obstacles.items() if obstacle is None]

    @property
    def addable_next(self) -> list[str]:
        """The data's languages that the model cannot write, and that a second `add-language` can add."""
        targets = (
            one.target for one in self.obstacles if one.target not in self._own and self.method.freezes
        )
        return [code for code in dict.fromkeys(targets) if not self.base.can_write(code)]

    @property
    def taught(self) -> list[Direction]:
        return [Direction(source, target) for source in self.languages for target in self.addition.teach]

    @property
    def unused(self) -> list[str]:
        """The names of the corpora that train nothing."""
        return [table.name for table in self.tables if not self._corpus_directions(table)]

    def spec(self) -> Spec:
        """The spec that trains the data's directions. It has no validation data."""
        self._require_possible()
        train, weight = list(self._entries(self.data)), self.dictionary_weight
        train += [
            entry.with_values(dictionary=True, weight=weight * entry.weight)
            for entry in self._entries(self.dictionaries)
        ]
        train += [entry for direction in self.taught for entry in self._teaching(direction)]
        data = Data(train=train)
        if len(self.family.languages) > 1:
            # A validation sentence is given away by its translation into a related language too.
            data = data.with_values(clean=Clean(overlap="rows"))
        return Spec(models=self._models(), data=data)

    def _entries(self, readings: Sequence[Reading]) -> Iterator[CorpusSpec]:
        """Yields an entry for each corpus, and a second where some of its directions get less weight."""
        for reading in readings:
            if directions := self._corpus_directions(reading.table):
                entry = reading.entry({code for direction in directions for code in direction})
                if reading.corpus in self.addition.corrections:
                    entry = entry.with_values(corrections=True)
                weight = self.family.between_weight(reading.table, directions)
                lighter = self.family.between(reading.table, directions) if weight < 1 else []
                if others := [one for one in directions if one not in lighter]:
                    yield entry.with_values(directions=list(map(str, others)))
                if lighter:
                    yield entry.with_values(directions=list(map(str, lighter)), weight=weight)

    def _require_possible(self) -> None:
        addition, base = self.addition, self.base
        if not base.has_encoder and (self.method.freezes or len(base.models) > 1):
            if self._has_reader:
                raise InputError(
                    f"{addition.model.name} reads {addition.named} already. {self._how_to_improve}"
                )
            tuning = "" if len(base.models) > 1 else ", or use --method lora or --method finetune"
            raise InputError(
                f"{addition.model.name} is decoder-only, so it has no encoder for a derived or a new model. "
                f"Give --reader a pretrained encoder for a language that it does not read{tuning}."
            )
        if len(base.models) > 1 and not self.method.freezes and not self.improved:
            has_language = self.previous or all(map(base.has, addition.languages))
            remedy = self._how_to_improve if has_language else "Use --method derive or --method new."
            raise InputError(
                f"Fine-tuning would move the anchor from under the other models of {addition.model.name}. "
                f"{remedy}"
            )
        old = [code for code in addition.languages if self.previous and self.previous.has(code)]
        if old and (new := [code for code in addition.languages if code not in old and not base.has(code)]):
            raise InputError(
                f"{addition.model.name} has {', '.join(old)} already. Improve it with --language "
                f"{','.join(old)}, or add to it with --language {','.join(new)} --like {old[0]}."
            )
        paired = {self._own.get(one.source) for one in self.obstacles}
        lacking = [code for code in self.languages if code not in paired]
        # A run that is improved brings data of its own.
        if lacking and not (self.improved and self.obstacles):
            names = ", ".join(f'"{code}"' for code in lacking)
            held = "; ".join(
                f"{table.name} holds {', '.join(table.columns) or 'no text'}" for table in self.tables
            )
            raise InputError(
                f"The data has no translations to or from {names}: {held}. "
                "Check --language, or name the files' languages with --languages or --columns."
            )
        trained = {self._own.get(code) for one in (*self.directions, *self.taught) for code in one}
        idle = [code for code in self.family.languages if code not in trained and not self.improved]
        if idle or not trained:
            names = ", ".join(idle or self.languages)
            reasons = "".join(f"\n  {one}: {reason}" for one, reason in self.obstacles.items() if reason)
            raise InputError(
                f"Nothing can be trained for {names}.{reasons}\nGive data that pairs {names} with a language "
                "that the model has, or use another model."
            )

    @property
    def _how_to_improve(self) -> str:
        if self.previous:
            return "To improve it, leave out --method."
        if self._has_reader:
            return "To improve it, repeat the command with --reader, with all the data and a new --output."
        if len(self.base.models) > 1:
            return "To improve it, give that run's anchor itself as MODEL, with --method lora."
        return "To improve it, use --method lora."

    @cached_property
    def _has_reader(self) -> bool:
        """True if each of the languages is read, not by the anchor, but by a model that writes nothing."""
        if self.previous or len(self.base.models) == 1:
            return False
        controls = (model.control for model in self.addition.model.manifest().models.values())
        read = [code for control in controls if not control.writes for code in control.reads]
        return all(
            best_match(code, read) and not best_match(code, self.base.anchor_reads or [])
            for code in self.addition.languages
        )

    @cached_property
    def _own(self) -> dict[str, str]:
        """The data's codes for the languages to learn, each with its language."""
        return {code: own for table in self.tables for code, own in own_codes(self.languages, table).items()}

    def _obstacle(self, direction: Direction) -> str | None:
        """A direction trains if one side is learned, and the other is learned too or is served already."""
        base, sides = self.base, {False: direction.source, True: direction.target}
        is_read = base.can_read(direction.source) or (self.reads_too and base.can_write(direction.source))
        served = {False: is_read, True: base.can_write(direction.target)}
        for into, code in sides.items():
            if code not in self._own and not served[into]:
                return f"the model does not {'write' if into else 'read'} {english_name(code)}."
        refusals = {into: self._refusal(direction, into) for into, code in sides.items() if code in self._own}
        is_learned = None in refusals.values()
        return next(
            (why for into, why in refusals.items() if why and not (is_learned and served[into])), None
        )

    def _refusal(self, direction: Direction, into: bool) -> str | None:
        """Why the model does not learn a direction's target (`into`) or its source."""
        if self.improved:
            return self.improved.obstacle(direction, into)
        if self._had(self._own[direction.target if into else direction.source], into):
            other, remedy = direction.source if into else direction.target, self._how_to_improve
            if not self.previous and Previous.of(self.addition.model, [other]):
                remedy = "To improve it, give its added language as --language."
            return f"the model has this direction already. {remedy}"
        return None

    def _had(self, language: str, into: bool) -> bool:
        """True if a model that stays frozen writes (`into`) or reads the language."""
        # A model of its own takes pt-BR over from one that has pt, but not no from one that has nb.
        served = best_match(language, (self.base.writes if into else self.base.reads) or [])
        return bool(self.method.freezes and served and (served == language or "-" not in language))

    def _corpus_directions(self, table: Table) -> list[Direction]:
        """Text in one of the languages alone is denoised."""
        if not pairs_with(self.languages, table) and table.columns.keys() <= self._own.keys():
            return [Direction(code, code) for code in table.columns]
        return [direction for direction in self.directions if set(direction) <= table.columns.keys()]

    def _teaching(self, direction: Direction) -> list[CorpusSpec]:
        """The model translates each corpus's other side, and that translation becomes the target."""
        if not self.base.can_write(direction.target):
            raise InputError(
                f"{self.addition.model.name} cannot teach {english_name(direction.target)}, "
                "which it does not write. Leave it out of --teach."
            )
        entries = []
        for reading in self.data:
            table = reading.table
            own, added = codes_of(direction.source, table), own_codes(self.family.languages, table)
            pivots = [code for code in table.columns if code not in added and self.base.can_read(code)]
            if own and pivots and not codes_of(direction.target, table):
                side = machine_side(Direction(pivots[0], direction.target), self.base.teacher)
                entry = reading.entry({*own, pivots[0]})
                entries.append(entry.with_values(directions=[str(direction)], translate=side))
        if not entries:
            raise InputError(
                f"--teach {direction.target} needs a corpus without {english_name(direction.target)} "
                f"that pairs {direction.source} with a language that the model reads. Leave it out."
            )
        return entries

    def _models(self) -> dict[str, ModelSpec]:
        models = self.base.models | (self.improved.models() if self.improved else {})
        anchor = next(iter(models))
        if not self.method.freezes:
            return models | {anchor: self._tuned(models[anchor])}
        if self.improved:
            return models
        first, *more = self.family.languages
        name = "family" if more else re.sub(r"\W+", "-", english_name(first).lower()).strip("-")
        while name in models:
            name += "-2"
        return models | {name: self._own_model(anchor)}

    def _tuned(self, anchor: ModelSpec) -> ModelSpec:
        base = self.base
        if not self.improved:
            anchor = anchor.with_values(train="lora" if self.method is Method.lora else "all")
        if not base.has_encoder:
            used = [code for direction in (*self.directions, *self.taught) for code in direction]
            return anchor.with_values(languages=sorted({*(base.reads or []), *(base.writes or []), *used}))
        return anchor if self.improved else anchor.with_values(vocabulary=["extend"], like=self.addition.like)

    def _own_model(self, anchor: str) -> ModelSpec:
        addition, sources = self.addition, list(dict.fromkeys(one.source for one in self.directions))
        if self.reads_too:
            model = ModelSpec(reads=sources, writes=list(self.family.languages))
        else:
            model = ModelSpec(languages=list(self.family.languages))
        if self.method is Method.new:
            # An own vocabulary brings few sentences to learn from, so it is narrow, whatever its anchor.
            return model.with_values(new=New(width=defaults.NEW_WIDTH))
        body, adapts = anchor, addition.effort in defaults.ADAPTING_EFFORTS
        if relative := self.relative:
            # It starts as the relative's model is. One with a network of its own becomes the body.
            config = relative.manifest.models[relative.name]
            body = config.body or relative.name
            adapts = adapts or config.adapts_encoder
        adapts = adapts and body == anchor and any(map(self.base.anchor_can_read, sources))
        derive = Derive.model_validate({"from": body}).with_values(like=addition.like, adapt_encoder=adapts)
        return model.with_values(derive=derive)
