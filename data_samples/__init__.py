"""A small synthetic corpus in English, German, French and Czech, and the grammar that generates it."""
