"""An audit as people read it."""

from couple.audit.findings import Audit, BinFacts
from couple.console import console, printable, show_table

_LISTED_LANGUAGES = 6
_LISTED_BINS = 30


def show_audit(audit: Audit) -> None:
    """Prints all of it, on standard output."""
    show_overview(audit, results=True)
    for table in audit.tables():
        show_table(*table, results=True)
    for start, messages, style in (
        ("", audit.notes, None),
        ("Warning: ", audit.warnings, "yellow"),
        ("Training will refuse: ", audit.refusals, "red"),
    ):
        for message in messages:
            console(results=True).print(start + printable(message), style=style, soft_wrap=True)


def show_overview(audit: Audit, *, results: bool = False) -> None:
    """Prints the models and the bins. As `results` they go to standard output, with every bin."""
    models = [
        (each.name, each.origin, _listed(each.reads), _listed(each.writes), each.trainable, each.frozen)
        for each in audit.models
    ]
    header = ["model", "origin", "reads", "writes", "trainable", "frozen"]
    show_table("Models", header, models, results=results)
    by_stages: dict[str, list[BinFacts]] = {}
    for each in audit.bins:
        by_stages.setdefault(", ".join(map(str, each.stages)), []).append(each)
    for stages, bins in by_stages.items():
        header = ["direction", "route", "rows", "tokens", "share"]
        header += ["machine-made rows"] * any(each.machine_made for each in bins)
        rows = [
            (each.direction, each.route, each.rows, each.tokens, f"{each.share:.1%}", each.machine_made)
            for each in bins
        ]
        show_table(
            "Bins" if len(by_stages) == 1 else f"Bins of stage {stages}",
            header,
            [row[: len(header)] for row in rows],
            results=results,
            most=None if results else _LISTED_BINS,
        )
    if varieties := list(
        dict.fromkeys((each.direction, *own) for each in audit.bins for own in each.varieties.items())
    ):
        header, most = ["direction", "variety", "rows"], None if results else _LISTED_BINS
        show_table("Varieties", header, varieties, results=results, most=most)


def _listed(languages: list[str]) -> str:
    return (
        " ".join(languages) or "-" if len(languages) <= _LISTED_LANGUAGES else f"{len(languages)} languages"
    )
