"""Chooses the directions that a model can serve, and writes the spec that trains them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from couple.adding.base import Base
from couple.adding.corpus import Reading, codes_of, machine_side
from couple.adding.dictionary import dictionary_weight
from couple.adding.options import Addition, Method
from couple.adding.previous import Previous
from couple.spec import defaults
from couple.spec.schema import CorpusSpec, Data, Derive, ModelSpec, New, Spec
from langbins.directions import Direction
from langbins.errors import InputError
from langbins.languages import best_match, english_name
from langbins.table import Table


@dataclass(frozen=True)
class Recipe:
    """The directions and the models by which a language is added."""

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
        return dictionary_weight(tables, self.sentences, self.addition.language)

    @property
    def method(self) -> Method:
        if self.improved:
            return self.improved.method
        return self.addition.method or (Method.lora if not self.base.couples else Method.derive)

    @property
    def adds_a_tag(self) -> bool:
        """True if a language tag is added, which `like` gives a start."""
        return not self.improved and self.method is not Method.new and self.base.couples

    @cached_property
    def obstacles(self) -> dict[Direction, str | None]:
        """Each direction of the data to or from the language, and why it is not trained, if it is not."""
        pairs = [
            Direction(own, other)
            for table in self.tables
            for own in self._own_codes(table)
            for other in table.columns
            if other not in self._own_codes(table)
        ]
        both_ways = [way for own, other in pairs for way in (Direction(other, own), Direction(own, other))]
        return {direction: self._obstacle(direction) for direction in both_ways}

    @property
    def directions(self) -> list[Direction]:
        return [direction for direction, obstacle in self.obstacles.items() if obstacle is None]

    @property
    def addable_next(self) -> list[str]:
        """The data's languages that the model cannot write, and that a second `add-language` can add."""
        own = {code for table in self.tables for code in self._own_codes(table)}
        targets = (one.target for one in self.obstacles if one.source in own and self.method.freezes)
        return [code for code in dict.fromkeys(targets) if not self.base.can_write(code)]

    @property
    def taught(self) -> list[Direction]:
        return [Direction(self.addition.language, target) for target in self.addition.teach]

    @property
    def unused(self) -> list[str]:
        """The names of the corpora that train nothing."""
        return [table.name for table in self.tables if not self._corpus_directions(table)]

    def spec(self) -> Spec:
        """The spec that trains the data's directions. It has no validation data."""
        self._require_possible()
        train, weight = list(self._entries(self.data)), self.dictionary_weight
        train += [
            entry.with_values(dictionary=True, weight=weight) for entry in self._entries(self.dictionaries)
        ]
        train += [entry for direction in self.taught for entry in self._teaching(direction)]
        return Spec(models=self._models(), data=Data(train=train))

    def _entries(self, readings: Sequence[Reading]) -> Iterator[CorpusSpec]:
        for reading in readings:
            if directions := self._corpus_directions(reading.table):
                entry = reading.entry({code for direction in directions for code in direction})
                if reading.corpus in self.addition.corrections:
                    entry = entry.with_values(corrections=True)
                yield entry.with_values(directions=list(map(str, directions)))

    def _require_possible(self) -> None:
        addition, base = self.addition, self.base
        if not base.couples and self.method.freezes:
            raise InputError(
                f"{addition.model.name} is decoder-only, so no other model can be coupled to it. "
                "Use --method lora or --method finetune."
            )
        if len(base.models) > 1 and not self.method.freezes and not self.improved:
            has_language = self.previous or (
                base.can_read(addition.language) and base.can_write(addition.language)
            )
            remedy = self._how_to_improve if has_language else "Use --method derive or --method new."
            raise InputError(
                f"Fine-tuning would move the anchor from under the other models of {addition.model.name}. "
                f"{remedy}"
            )
        if not self.obstacles:
            held = "; ".join(
                f"{table.name} holds {', '.join(table.columns) or 'no text'}" for table in self.tables
            )
            raise InputError(
                f'The data has no translations to or from "{addition.language}": {held}. '
                "Check --language, or name the files' languages with --languages or --columns."
            )
        if not self.directions and not self.taught:
            reasons = "".join(f"\n  {direction}: {reason}" for direction, reason in self.obstacles.items())
            raise InputError(
                f"Nothing can be trained.{reasons}\nGive data that pairs {addition.language} with a language "
                "that the model has, or use another model."
            )

    @property
    def _how_to_improve(self) -> str:
        if self.previous:
            return "To improve it, leave out --method."
        if len(self.base.models) > 1:
            return "To improve it, give that run's anchor itself as MODEL, with --method lora."
        return "To improve it, use --method lora."

    def _own_codes(self, table: Table) -> list[str]:
        return codes_of(self.addition.language, table)

    def _obstacle(self, direction: Direction) -> str | None:
        base, language = self.base, self.addition.language
        into = direction.target in {code for table in self.tables for code in self._own_codes(table)}
        is_read = base.can_read(direction.source) or (self.reads_too and base.can_write(direction.source))
        if into and not is_read:
            return f"the model does not read {english_name(direction.source)}."
        if not into and not base.can_write(direction.target):
            return f"the model does not write {english_name(direction.target)}."
        if self.improved:
            return self.improved.obstacle(direction, into)
        # A model of its own takes pt-BR over from one that has pt, but not no from one that has nb.
        served = best_match(language, (base.writes if into else base.reads) or [])
        if self.method.freezes and served and (served == language or "-" not in language):
            return f"the model has this direction already. {self._how_to_improve}"
        return None

    def _corpus_directions(self, table: Table) -> list[Direction]:
        """Text in the language alone is denoised."""
        if list(table.columns) == self._own_codes(table):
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
            own = self._own_codes(table)
            pivots = [code for code in table.columns if code not in own and self.base.can_read(code)]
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
        name = re.sub(r"\W+", "-", english_name(self.addition.language).lower()).strip("-")
        while name in models:
            name += "-2"
        return models | {name: self._own_model(anchor)}

    def _tuned(self, anchor: ModelSpec) -> ModelSpec:
        base = self.base
        if not self.improved:
            anchor = anchor.with_values(train="lora" if self.method is Method.lora else "all")
        if not base.couples:
            used = [code for direction in (*self.directions, *self.taught) for code in direction]
            return anchor.with_values(languages=sorted({*(base.reads or []), *(base.writes or []), *used}))
        return anchor if self.improved else anchor.with_values(vocabulary=["extend"], like=self.addition.like)

    def _own_model(self, anchor: str) -> ModelSpec:
        addition, sources = self.addition, list(dict.fromkeys(one.source for one in self.directions))
        if self.reads_too:
            model = ModelSpec(reads=sources, writes=[addition.language])
        else:
            model = ModelSpec(languages=[addition.language])
        if self.method is Method.new:
            # An own vocabulary brings few sentences to learn from, so it is narrow, whatever its anchor.
            return model.with_values(new=New(width=defaults.NEW_WIDTH))
        adapts = addition.effort in defaults.ADAPTING_EFFORTS and any(map(self.base.anchor_can_read, sources))
        derive = Derive.model_validate({"from": anchor}).with_values(like=addition.like, adapt_encoder=adapts)
        return model.with_values(derive=derive)
