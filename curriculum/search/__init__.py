"""Spaces, and the optimisers that propose points in them."""
