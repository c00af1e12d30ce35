"""Fetches, loads and hashes pretrained models."""
