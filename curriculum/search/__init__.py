"""Optimisers that propose feature weights."""
