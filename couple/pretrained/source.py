"""The reference by which a run names a pretrained model."""

from pydantic import BaseModel


class Fingerprint(BaseModel, extra="forbid", frozen=True):
    """The hashes of a pretrained model's config and tokenizer: of their files, and of what those load as."""

    files: str
    config: str
    tokenizer: str

    def changed_in(self, other: "Fingerprint") -> list[str]:
        """Which of "config" and "tokenizer" differ.

        Equal files are enough, since another release of transformers may load them as other values. Other
        files may hold the same model, saved again.
        """
        parts = () if self.files == other.files else ("config", "tokenizer")
        return [part for part in parts if getattr(self, part) != getattr(other, part)]


class Source(BaseModel, extra="forbid", frozen=True):
    """A pretrained model, by reference. The hash and the fingerprint know it wherever it lies."""

    name: str
    revision: str | None = None
    # Of its tensors and pieces.
    hash: str | None = None
    # Format 1 has none.
    fingerprint: Fingerprint | None = None

    def at(self, name: str, revision: str | None = None) -> "Source":
        """The same model, to be looked for in another place."""
        return self.model_copy(update={"name": name, "revision": revision})
