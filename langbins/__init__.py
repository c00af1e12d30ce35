"""Corpora to language-pair bins and word-budget sub-batches."""
