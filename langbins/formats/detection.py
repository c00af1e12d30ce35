"""Which reader a corpus needs."""

from types import ModuleType

from langbins.corpus import Corpus
from langbins.formats import aligned, json_rows
from langbins.formats.text import read_blocks


def reader_for(corpus: Corpus) -> ModuleType:
    if corpus.path and json_rows.recognises(next(read_blocks(corpus.path, corpus.encoding))):
        return json_rows
    return aligned
