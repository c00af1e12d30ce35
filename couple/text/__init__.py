"""Text without a model: spans, tokens, sentences and the placing of tags. It imports no torch."""
