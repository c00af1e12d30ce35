"""The reference by which a run names a pretrained model."""

from pydantic import BaseModel


class Source(BaseModel, extra="forbid", frozen=True):
    """A pretrained model, by reference. The hash covers its tensors and pieces, wherever they lie."""

    name: str
    revision: str | None = None
    hash: str | None = None
