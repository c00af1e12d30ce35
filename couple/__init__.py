"""Train coupled translation models.

The names in `__all__` are the whole public API. Every module below this one is private.
"""

from couple.api import fit, load
from langbins.errors import InputError

__all__ = ["InputError", "fit", "load"]
