"""A run's folder: its spec, checkpoints and metrics."""
