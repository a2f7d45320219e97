"""Measurements of speed, memory and quality on real data: `python -m benchmarks --help`."""
