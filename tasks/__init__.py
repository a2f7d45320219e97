"""Downstream tasks: read the data, fit on vectors, score."""
