"""`couple add-language`: from a model, a language and some files to a spec, and the proof at the end."""
