"""`couple add_language`."""


def add_language() -> None:
    raise NotImplementedError
