"""A bundle: every route that translates as an int8 CTranslate2 model, with what opens it without torch."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from couple.console import warn
from couple.exports import routes, snippets
from couple.exports.card import Card
from couple.exports.ctranslate import CannotHold, needs_transformers, write_ctranslate2
from couple.exports.routes import Offer
from couple.models.restore import SystemState, restore
from couple.models.routing import Router
from couple.progress import report
from couple.runs.artifact import DESCRIPTION, ExportDescription
from couple.runs.checkpoint import as_text, seal
from couple.translate.exported import ExportRouter
from couple.translate.pivots import Planner
from couple.vocab.stored import store_tokenizer
from langbins.directions import Direction
from langbins.errors import InputError

_REQUIREMENTS = Path(__file__).with_name("requirements.txt")
_LISTED = 8


def used_offers(router: Router, offers: Sequence[Offer]) -> list[Offer]:
    """Keeps the routes that were trained to translate, or that some direction takes by default."""
    planner = Planner({"": router})

    def is_used(offer: Offer) -> bool:
        directions = map(Direction._make, product(offer.reads, offer.writes))
        return any(
            one in offer.trained or offer.route in (leg.route for leg in planner.legs(one))
            for one in directions
            if not one.denoising and planner.serves(one)
        )

    return list(filter(is_used, offers))


def asked_offers(router: Router, direction: Direction | None, route: str | None) -> list[Offer]:
    """Returns the route that is named, or else those of the direction, which has two through a pivot."""
    if not direction:
        return [routes.required_offer(router, router.parse_route(route or ""))]
    legs = {leg.route: leg.direction for leg in Planner({"": router}).legs(direction, route)}
    return [routes.required_offer(router, *leg) for leg in legs.items()]


def write_bundle(folder: Path, saved: SystemState, card: Card) -> str:
    """Converts the card's offers, and warns of those that it cannot. Returns the card's text for the rest."""
    export, held = ExportDescription(format="bundle"), []
    for done, offer in enumerate(card.offers):
        report("Exporting", done, len(card.offers))
        grown = export.model_copy(update={"bundled": (*export.bundled, offer.route)})
        try:
            _write_route(folder, saved, offer, grown)
        except CannotHold as refusal:
            export.left_out[str(offer.route)] = refusal.cause
        else:
            export = grown
            held.append(offer)
    if not held:
        causes = " ".join(dict.fromkeys(export.left_out.values())) or "No route translates."
        raise InputError(f"A bundle would hold no direction. {causes} Use --format pack.")
    (folder / DESCRIPTION).write_text(as_text(export.model_dump(mode="json")), encoding="utf-8")
    seal(folder)
    shutil.copyfile(_REQUIREMENTS, folder / _REQUIREMENTS.name)
    lacks = [_lack(one, export.left_out[str(one.route)]) for one in card.offers if one not in held]
    for lack in lacks:
        warn(lack)
    card, router = replace(card, offers=held, lacks=lacks), ExportRouter(saved.manifest, export, {})
    return card.text(snippets.for_pack(card.name, held[0].example), router)


def _lack(offer: Offer, cause: str) -> str:
    sources, targets = (
        ", ".join(codes[:_LISTED]) + ", ..." * (len(codes) > _LISTED) for codes in (offer.reads, offer.writes)
    )
    return f"The bundle leaves out the route from {sources} into {targets}. {cause}"


def _write_route(folder: Path, saved: SystemState, offer: Offer, export: ExportDescription) -> None:
    if cause := routes.ctranslate2_obstacle(routes.weightless(saved.manifest), offer.route):
        raise CannotHold(cause)
    # Converting uses a system up, so each route restores its own.
    system, own = restore(routes.narrowed(saved, offer.route)), folder / export.route_folders[offer.route]
    for name in offer.route:
        if needs_transformers(system.models[name]):
            raise CannotHold(f'Only transformers can cut the chat template of "{name}" into tokens.')
    write_ctranslate2(own, system, offer, int8=True)
    seal(own)
    for name in dict.fromkeys(offer.route):
        store_tokenizer(system.models[name].tokenizer, folder / export.tokenizer_folders[name])
