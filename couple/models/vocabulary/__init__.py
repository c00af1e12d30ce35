"""Text to token ids and back, and the recipes that give a model another vocabulary."""

from couple.models.vocabulary.codec import Codec
from couple.models.vocabulary.own import Own

__all__ = ["Codec", "Own"]
