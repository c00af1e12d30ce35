"""One model as a spec asks for it, with what it needs to know of the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from couple.console import warn
from couple.families.control import ControlTokens
from couple.models.build.texts import Texts
from couple.models.config import ModelConfig
from couple.models.model import SavedModel
from couple.pretrained.files import ModelFiles
from couple.spec.schema import Derive, ModelSpec, New, Spec
from langbins.errors import InputError
from langbins.languages import best_match

MACHINE_TAG = "<mt>"
# A model's `new` or `derive`, with the sizes that were chosen for it.
Sizes = New | Derive | None


class Configured(NamedTuple):
    """A model that is ready to be built."""

    config: ModelConfig
    assets: ModelFiles
    sizes: Sizes = None
    saved: SavedModel | None = None


@dataclass(frozen=True)
class BuildContext:
    """One model of a spec, with the whole spec and the training text."""

    name: str
    whole: Spec
    texts: Texts

    @property
    def spec(self) -> ModelSpec:
        return self.whole.models[self.name]

    @property
    def anchor(self) -> "BuildContext":
        return self.other(next(iter(self.whole.models)))

    def other(self, name: str) -> "BuildContext":
        return replace(self, name=name)

    @property
    def is_frozen(self) -> bool:
        return not any(self.spec.parts(trained) - {"bridges"} for trained in self.whole.trains(self.name))

    @property
    def wants_adapters(self) -> bool:
        trains = self.whole.trains(self.name)
        return any(
            trained == "lora" or (isinstance(trained, list) and "adapters" in trained) for trained in trains
        )

    def unclaimed(self) -> list[str]:
        """The data's languages that the spec gives to no other model."""
        others = [model for name, model in self.whole.models.items() if name != self.name]
        claimed = [code for model in others for code in model.languages or []]
        claimed += [code for model in others for code in model.reads or [] if code in (model.writes or [])]
        return [language for language in self.texts.languages if not best_match(language, claimed)]

    def languages(self, reads: Sequence[str], writes: Sequence[str]) -> tuple[list[str], list[str]]:
        """What the model reads and writes, given these defaults."""
        spec = self.spec
        chosen = [
            list(next(option for option in (given, spec.languages, default) if option is not None))
            for given, default in ((spec.reads, reads), (spec.writes, writes))
        ]
        if not any(chosen):
            raise self.error(
                'It is not known which languages it serves. Give "languages", or "reads" and "writes".'
            )
        return chosen[0], chosen[1]

    def variety_tags(self, writes: Sequence[str]) -> dict[str, dict[str, str]]:
        """The tags of the data's varieties, by language and name."""
        names = {language: sorted(filter(None, self.texts.varieties(language))) for language in writes}
        return {
            language: {name: f"<2{language}:{name}>" for name in found}
            for language, found in names.items()
            if found
        }

    def with_varieties(
        self, control: ControlTokens, tags: Mapping[str, Mapping[str, str]], tokenizer: Any
    ) -> ControlTokens:
        ids = {
            language: {name: tokenizer.convert_tokens_to_ids(tag) for name, tag in named.items()}
            for language, named in tags.items()
        }
        counts = {language: self.texts.varieties(language) for language in tags}
        usual = {
            language: rows.most_common(1)[0][0]
            for language, rows in counts.items()
            if rows and None not in rows
        }
        return control.model_copy(update={"varieties": ids, "usual_variety": usual})

    def warn(self, message: str) -> None:
        warn(f"models.{self.name}: {message}")

    def error(self, message: str) -> InputError:
        return InputError(f"models.{self.name}: {message}")
