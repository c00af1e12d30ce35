"""Text to token ids and back, and the recipes that give a model another vocabulary."""

from couple.vocab.codec import TEXT_RULES, Codec
from couple.vocab.extend import Extension
from couple.vocab.origins import Recipe
from couple.vocab.own import Own
from couple.vocab.trim import Trim

__all__ = ["TEXT_RULES", "Codec", "Extension", "Own", "Recipe", "Trim"]
