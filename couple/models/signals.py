"""How a model is told what to do, as token ids.

Families differ in where tags and prompts go. That is settled once, when a model joins a run, and stored
with it, so a later release frames the text exactly as the run was trained.
"""

from pydantic import BaseModel

Ids = tuple[int, ...]


class Signals(BaseModel, frozen=True):
    # By language: what opens a source, and what a decoder is given before the target.
    reads: dict[str, Ids]
    writes: dict[str, Ids]
    end: int
    pad: int
    positions: int
    # Opens a machine-made source.
    machine_mark: Ids
    decoder_only: bool = False
    # What the decoder may never write.
    banned: Ids = ()

    # Whether this decoder learns the target language from the source side.
    told_at_source: bool = False
    # How this encoder asks for a target: by these ids, else by the prompt.
    requests: dict[str, Ids] = {}
    prompt: str | None = None
    # An encoder that always carries a request asks for this language when the decoder needs none.
    usual_target: str | None = None

    # By language and name: a tag that follows the decoder's prefix.
    varieties: dict[str, dict[str, int]] = {}
    # For languages in which every training row names a variety.
    usual_variety: dict[str, str] = {}
