"""The typed spec: what to couple, what to train it on, and how."""
