"""Curricula and ordered dimensions for word vectors."""
