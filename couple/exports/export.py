"""`couple export`, from the paths given to the finished folder."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Literal

from rich.filesize import decimal
from safetensors import SafetensorError
from safetensors.torch import save_file

from couple.console import say, warn
from couple.exports import bundle, routes, snippets
from couple.exports.card import CARD, Card
from couple.exports.ctranslate import write_ctranslate2, write_tokenizer
from couple.exports.joint import joint_snippet, target_offset, write_joint
from couple.exports.licence import licences_in
from couple.exports.pretrained import write_pretrained
from couple.exports.provenance import PROVENANCE, provenance_of
from couple.exports.routes import Offer
from couple.exports.scores import scores_of
from couple.models.restore import SystemState, restore
from couple.models.routing import Router
from couple.progress import report
from couple.runs.artifact import DESCRIPTION, TOKENIZERS, Artifact, ExportDescription, joined_state
from couple.runs.checkpoint import SYSTEM, WEIGHTS, as_text, seal, share_like_folder
from couple.translate.ctranslate import require_ctranslate2, starts_itself
from langbins.atomic import whole_folder
from langbins.directions import Direction, Route
from langbins.errors import InputError
from langbins.languages import english_name

_CONVERTED = ("ctranslate2", "bundle")


@dataclass(frozen=True)
class ExportOptions:
    """The options of `couple export`."""

    format: Literal["pack", "transformers", "ctranslate2", "bundle"]
    route: str | None = None
    int8: bool = False
    source: str | None = None
    target: str | None = None


def export(artifacts: Sequence[Artifact], output: Path, options: ExportOptions) -> None:
    """Exports runs, checkpoints or packs on one anchor."""
    if options.int8 and options.format not in _CONVERTED:
        raise InputError("Only CTranslate2 runs in int8. Remove --int8, or use --format ctranslate2.")
    if options.format in _CONVERTED:
        require_ctranslate2()
    _require_vacant(output)
    report("Exporting", 0, 1)
    whole = joined_state(artifacts)
    router = routes.weightless(whole.manifest)
    wanted = (
        routes.chosen_direction(router, options.source, options.target)
        if options.source or options.target
        else None
    )
    route = None if options.format == "bundle" else _route(router, options, wanted)
    saved = routes.narrowed(whole, route) if route else whole
    offers = _offers(saved, route, options, wanted)
    # Joining may rename models and reroute directions, so only a single run's scores are sure to hold.
    scores = scores_of(artifacts[0], router) if len(artifacts) == 1 else []
    name, licences = output.resolve().name, licences_in(saved.manifest)
    provenance = provenance_of(artifacts)
    int8 = options.int8 or options.format == "bundle"
    card = Card(name, options.format, int8, saved.manifest, offers, scores, licences, provenance)
    with _appearing(output) as folder:
        text = _write(folder, saved, options, card)
        # These get no checksum, since their owner will want to add to them.
        (folder / CARD).write_text(text, encoding="utf-8")
        if options.format == "pack":
            (folder / PROVENANCE).write_text(provenance.model_dump_json(indent=1), encoding="utf-8")
    report("Exporting", 1, 1)
    for licence in licences:
        if licence.forbids_commerce:
            warn(str(licence))
    for terms in provenance.corpora:
        if "nc" in re.split(r"[\s-]", (terms.license or "").lower()):
            warn(f"The corpus {terms.name} has the licence {terms.license}, for non-commercial use only.")
    size = sum(path.stat().st_size for path in output.rglob("*") if path.is_file())
    what = whole.folder if len(artifacts) == 1 else f"{len(artifacts)} runs"
    say(f"Exported {f'the route {route} of ' if route else ''}{what} to {output} ({decimal(size)}).")
    say(f"{output / CARD} says how to load it.")


def _require_vacant(output: Path) -> None:
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise InputError(f"{output} is taken, and an export replaces nothing. Use a new or empty --output.")
    if output.resolve() == Path.cwd():
        raise InputError(
            "An export cannot take the place of the current folder. Use a new --output inside it."
        )


@contextmanager
def _appearing(output: Path) -> Iterator[Path]:
    """Yields a folder to fill, which then takes the name `output`."""
    try:
        with whole_folder(output.resolve(), replace=False) as partial:
            yield partial
            for path in filter(Path.is_file, partial.rglob("*")):
                share_like_folder(path)
    except (OSError, SafetensorError) as error:
        raise InputError(
            f"Cannot write {output}: {getattr(error, 'strerror', None) or error}. "
            "Make room on the disk, or use another --output."
        ) from None


def _route(router: Router, options: ExportOptions, wanted: Direction | None) -> Route | None:
    """Returns the route to export, or None for a pack of all models."""
    if options.format == "pack" and not (options.route or wanted):
        return None
    if wanted:
        route = router.available_route(wanted, options.route)
    else:
        route = (
            router.parse_route(options.route) if options.route else routes.usual_route(router, options.format)
        )
    routes.required_offer(router, route)
    routes.require_holdable(router, route, options.format)
    return route


def _offers(
    saved: SystemState, route: Route | None, options: ExportOptions, wanted: Direction | None
) -> list[Offer]:
    """Returns what the export translates. Trained offers lead, since the first is the card's example."""
    router = routes.weightless(saved.manifest)
    if route and options.format != "pack":
        offer = routes.required_offer(router, route, wanted)
        if _is_joint(offer, options):
            example = offer.example
            trained = [one for one in offer.trained if one == example]
            if not wanted and (others := [str(one) for one in offer.trained if one != example]):
                warn(
                    f"This export holds {example}, and leaves out {', '.join(others)}. "
                    "--from and --to pick another."
                )
            return [replace(offer, reads=[example.source], writes=[example.target], trained=trained)]
        return [offer]
    if options.format == "bundle" and (wanted or options.route):
        return bundle.asked_offers(router, wanted, options.route)
    every = map(Route._make, product(reversed(saved.manifest.models), repeat=2))
    offers = [found for one in every if (found := routes.offer(router, one))]
    if not offers:
        raise InputError(f"{saved.folder} has no route that translates yet. Train on, then export it.")
    offers = bundle.used_offers(router, offers) if options.format == "bundle" else offers
    return sorted(offers, key=lambda offer: (not offer.trained, offer.example.denoising))


def _is_joint(offer: Offer, options: ExportOptions) -> bool:
    """Whether two models become one network, which then serves one direction."""
    return options.format == "transformers" and offer.route.encoder != offer.route.decoder


def _write(folder: Path, saved: SystemState, options: ExportOptions, card: Card) -> str:
    """Fills the folder, and returns the card's text."""
    (folder / SYSTEM).write_text(as_text(saved.manifest.model_dump(mode="json")), encoding="utf-8")
    if options.format == "bundle":
        return bundle.write_bundle(folder, saved, card)
    offer = card.offers[0]
    if options.format == "pack":
        save_file(dict(saved.tensors), folder / WEIGHTS)
        seal(folder)
        return card.text(snippets.for_pack(card.name, offer.example), routes.weightless(saved.manifest))
    system = restore(saved)
    framing = system.router.framing(offer.example, offer.route)
    offset = target_offset(framing) if _is_joint(offer, options) else 0
    description = ExportDescription(format=options.format, route=offer.route, target_offset=offset)
    (folder / DESCRIPTION).write_text(as_text(description.model_dump(mode="json")), encoding="utf-8")
    if offset:
        write_joint(folder, system, framing)
        text = snippets.literal(f"A sentence in {english_name(offer.example.source)}.")
        snippet = joint_snippet(snippets.literal(card.name), text)
    elif options.format == "transformers":
        write_pretrained(folder, system.models[offer.route.decoder], framing)
        snippet = snippets.for_transformers(card.name, framing)
    else:
        write_ctranslate2(folder, system, offer, int8=options.int8)
        for name, place in zip(offer.route, TOKENIZERS, strict=True):
            write_tokenizer(folder / place, system.models[name])
        seal(folder)
        snippet = snippets.for_ctranslate2(card.name, framing, starts_itself=starts_itself(folder))
    return card.text(snippet, system.router)
