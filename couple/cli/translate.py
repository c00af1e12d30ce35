"""`couple translate`."""


def translate() -> None:
    raise NotImplementedError
