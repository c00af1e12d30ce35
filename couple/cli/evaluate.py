"""`couple evaluate`."""


def evaluate() -> None:
    raise NotImplementedError
