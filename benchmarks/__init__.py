"""Scripts that measure couple. docs/benchmarks.md has their figures."""
