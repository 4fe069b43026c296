"""Measure evalcore beside its peers on simulated workloads: `python -m benchmarks --help`."""
