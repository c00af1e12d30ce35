"""`couple check`."""

import json
from pathlib import Path
from typing import Annotated

import typer

import couple
from couple.cli import options
from langbins.errors import InputError


def check(
    coupling: options.Coupling = None,
    settings: options.Settings = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the audit as one JSON object.")] = False,
    suspects: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also list the rows that seem wrong in this table.")
    ] = None,
    overwrite: options.Overwrite = False,
    device: options.Device = None,
    cache: options.Cache = None,
    models: options.Models = None,
) -> None:
    """Show a spec's models, bins and data audit without training.

    It also downloads the models, learns the vocabularies and builds the store, so training needs no network.
    """
    if coupling is None:
        raise InputError("Give --coupling SPEC. `couple init DIR` writes a spec.")
    audit = couple.check(
        coupling,
        settings=settings,
        suspects=suspects,
        overwrite=overwrite,
        device=device,
        cache=cache,
        models=options.locations(models),
    )
    if as_json:
        print(json.dumps(audit, indent=1))
        return

    from couple.audit.display import show_audit
    from couple.audit.findings import Audit

    show_audit(Audit.model_validate(audit))
