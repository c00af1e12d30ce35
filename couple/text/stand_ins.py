"""Stand-ins: the words that a model is shown in the place of a placeholder, a URL or a glossary term."""

LETTER = "X"


def stand_in(number: int) -> str:
    """Of the forms that were tried on t5-small, this one was always copied, and harmed its sentence least."""
    return f"{LETTER}{number}"


# Those that training teaches.
TAUGHT = tuple(map(stand_in, range(1, 10)))
