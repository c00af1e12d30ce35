"""`load`, and the translation of a file, a pipe or a document that `couple translate` does."""

import json
import os
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from couple.api.arguments import AnyPath, Locations, Paths, as_locations, as_names, as_path, public
from couple.console import say, warn
from couple.progress import ProgressBar, reporting_to
from langbins.atomic import require_new
from langbins.errors import InputError

if TYPE_CHECKING:
    from couple.documents import DocumentReport
    from couple.runs.artifact import Artifact
    from couple.translate.batches import Processes
    from couple.translate.options import Decoding
    from couple.translate.results import Translation
    from couple.translate.streams import Input
    from couple.translate.translator import Translator
    from langbins.directions import Direction


Engine = Literal["torch", "ctranslate2"]


@public
def load(
    run: AnyPath,
    *more: AnyPath,
    device: str | None = None,
    models: Locations | None = None,
    engine: Engine = "torch",
    cache: AnyPath | None = None,
    pivot: str | None = None,
) -> "Translator":
    """Opens runs, checkpoints, packs, exports or plain models, as one translator.

    `models` says, by name, where pretrained models that the run refers to now lie. The `engine`
    "ctranslate2" decodes in int8, with models that it converts once into the `cache`. With a `pivot`,
    zero-shot directions go through that language.
    """
    systems = _systems([run, *more], models)

    from couple.api.combining import require_one_choice

    for system in systems:
        require_one_choice(system, None)
    return _open_all(systems, _group(systems, device, joining=False), [], engine, as_path(cache), pivot)


def _group(systems: list[list["Artifact"]], device: str | None, *, joining: bool) -> "Processes":
    """Returns this process or, if `joining`, all that were launched. CTranslate2 alone needs no torch."""
    from couple.distributed.launch import world_size
    from couple.translate.batches import Alone

    if all(system[0].is_converted for system in systems) and not (joining and world_size() > 1):
        return Alone(device or "auto")

    from couple.distributed.group import ProcessGroup, pick_device

    return ProcessGroup.join(device) if joining else ProcessGroup(pick_device(device))


def _open_all(
    systems: list[list["Artifact"]],
    group: "Processes",
    named: list["Direction"],
    engine: Engine,
    cache: Path | None,
    pivot: str | None,
) -> "Translator":
    from couple.translate.translator import Translator
    from langbins.languages import canonical

    pivot = pivot and canonical(pivot)
    # A model that takes a prompt would claim the whole direction, where it is meant for one leg.
    named = named if len(systems) == 1 else []
    names = (" + ".join(each.name for each in system) for system in systems)
    opened = (_open(system, group, named, engine, cache) for system in systems)
    return Translator.of_several(dict(zip(names, opened, strict=True)), pivot)


def _open(
    artifacts: list["Artifact"],
    group: "Processes",
    named: list["Direction"],
    engine: Engine,
    cache: Path | None,
) -> "Translator":
    from couple.translate.batches import Alone
    from couple.translate.exported import open_exported

    if isinstance(group, Alone) or artifacts[0].is_converted:
        return open_exported(artifacts[0], group)
    if engine == "ctranslate2":
        from couple.api.engines import open_converted

        return open_converted(artifacts, group, named, cache)

    from couple.translate.loading import open_translator

    return open_translator(artifacts, group, named)


def _systems(runs: Paths, models: Locations | None) -> list[list["Artifact"]]:
    from couple.runs.artifact import Artifact

    artifacts = [Artifact.existing(name, as_locations(models)) for name in dict.fromkeys(as_names(runs))]

    from couple.api.combining import by_system

    return by_system(artifacts)


@dataclass(frozen=True)
class TranslateOptions:
    """The options of `couple translate` that hold for both lines and documents."""

    runs: Sequence[str]
    direction: "Direction"
    decoding: "Decoding"
    route: str | None
    variety: str | None
    encoding: str | None
    device: str | None
    models: Locations
    engine: Engine
    cache: Path | None
    pivot: str | None

    def open(self) -> tuple["Translator", "Processes"]:
        systems = _systems(self.runs, self.models)

        from couple.api.combining import require_one_choice

        for system in () if self.route else systems:
            require_one_choice(system, self.direction)
        group = _group(systems, self.device, joining=True)
        return _open_all(systems, group, [self.direction], self.engine, self.cache, self.pivot), group


def translate_document(
    options: TranslateOptions, path: Path, output: Path, column: str | None, *, overwrite: bool
) -> "DocumentReport":
    from couple.documents import check_document
    from couple.runs.artifact import require_outside_records

    require_outside_records(output)
    check_document(
        path, output, *options.direction, column=column, encoding=options.encoding, overwrite=overwrite
    )
    with reporting_to(None, aloud=True):
        translator, _ = options.open()
        chain = translator.chain(options.direction, options.route, options.variety).said()
        return translator.run_document(
            path, output, chain, options.decoding, column, options.encoding, shown=True, overwrite=overwrite
        )


def translate_lines(
    options: TranslateOptions,
    input_file: Path | None,
    output: Path | None,
    reference: Path | None,
    *,
    as_json: bool,
    overwrite: bool,
) -> None:
    """Translates a file, or standard input, line by line. With a `reference`, it prints the scores."""
    from couple.runs.artifact import require_outside_records
    from couple.translate.streams import Input, ReaderGone, writing

    input_file, output = (None if path == Path("-") else path for path in (input_file, output))
    text, answers = (
        Input(input_file, options.encoding),
        Input(reference, options.encoding) if reference else None,
    )
    if output:
        require_outside_records(output)
        if text.is_file(output) or (answers and answers.is_file(output)):
            raise InputError(
                f"Writing {output} would destroy the input or the reference. Use another --output."
            )
        require_new(output, overwrite=overwrite)
    _warn_of_document(input_file)
    with reporting_to(None, aloud=True):
        total = text.count()
    references = _references(answers, text, total, options.direction.target) if answers else None
    with reporting_to(None, aloud=True):
        translator, group = options.open()

    from couple.translate.faults import Remarks

    chain = translator.chain(options.direction, options.route, options.variety).said()
    progress, remarks = ProgressBar(f"Translating {options.direction}", total), Remarks()
    inputs: list[str] = []
    outputs: list[str] = []

    def consume(lines: list[str]) -> None:
        shown = nullcontext() if text.is_terminal else progress.shown()
        with reporting_to(None, aloud=True), shown as advance:
            found = translator.review(lines, chain, options.decoding, remarks, advance)
        write([_as_json(each) if as_json else each.text for each in found])
        if answers:
            inputs.extend(lines)
            outputs.extend(each.text for each in found)
        if text.is_terminal:
            remarks.say()
            remarks.clear()

    with suppress(ReaderGone):
        with writing(output if group.is_first else Path(os.devnull), total) as write:
            if text.is_terminal:
                say(f"Type a line in {options.direction.source}, and press Enter. Ctrl-D ends.")
            text.feed(consume)
        remarks.say()
        if references is not None and group.is_first:
            _say_scores(inputs, outputs, references, options.direction)


def _as_json(translation: "Translation") -> str:
    fields = {name: value for name, value in asdict(translation).items() if value is not None}
    return json.dumps(fields, ensure_ascii=False)


def _warn_of_document(path: Path | None) -> None:
    from couple.documents import EXTENSIONS

    if path and path.suffix.lower() in set(EXTENSIONS) - {".txt"}:
        warn(
            f"--input translates every line of {path}, its markup too. "
            "To translate its text and keep its structure, give it as --document."
        )


def _references(answers: "Input", text: "Input", total: int | None, language: str) -> list[str]:
    """Reads the references, and raises now any error that would stop the scoring later."""
    from couple.evaluation.scores import require_tokenizer

    lines: list[str] = []
    answers.feed(lines.extend)
    if total not in (None, len(lines)) and (
        any(map(str.strip, lines[total:])) or text.has_text_after(len(lines))
    ):
        raise InputError(
            f"The input has {total} lines, and {answers.path} has {len(lines)}. "
            "Give one reference line for each input line."
        )
    require_tokenizer(language)
    return lines


def _say_scores(inputs: list[str], outputs: list[str], references: list[str], direction: "Direction") -> None:
    from couple.evaluation.faithfulness import faithfulness, summary
    from couple.evaluation.scores import chrf, score
    from couple.evaluation.tables import below_copying

    # Either file may end in blank lines that the other lacks.
    common = min(len(outputs), len(references))
    if not any(map(str.strip, outputs[common:] + references[common:])):
        inputs, outputs, references = inputs[:common], outputs[:common], references[:common]
    scores = score(outputs, references, direction.target)
    say(f"BLEU {scores.bleu:.1f}  {scores.signatures['bleu']}")
    say(f"chrF++ {scores.chrf:.1f}  {scores.signatures['chrf++']}")
    say(summary(faithfulness(inputs, outputs, references), len(outputs)).capitalize())
    for verdict in below_copying(str(direction), scores.chrf, chrf(inputs, references)):
        warn(verdict)
