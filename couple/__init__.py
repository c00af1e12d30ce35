"""Train coupled translation models."""
