"""Text to token ids and back, and the recipes that give a model another vocabulary."""

from couple.models.vocabulary.codec import Codec
from couple.models.vocabulary.embeddings import refit
from couple.models.vocabulary.extend import Extension
from couple.models.vocabulary.origins import Recipe
from couple.models.vocabulary.own import Own
from couple.models.vocabulary.trim import Trim

__all__ = ["Codec", "Extension", "Own", "Recipe", "Trim", "refit"]
