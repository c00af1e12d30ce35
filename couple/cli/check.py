"""`couple check`."""


def check() -> None:
    raise NotImplementedError
