"""Beam search, and the steppers that run a network for it one token at a time."""
