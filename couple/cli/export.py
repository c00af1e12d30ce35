"""`couple export`."""


def export() -> None:
    raise NotImplementedError
