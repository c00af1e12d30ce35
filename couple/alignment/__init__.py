"""Finds which sentences translate which, from the texts alone. It needs no model and no torch."""
