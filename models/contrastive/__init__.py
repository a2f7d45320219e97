"""Bags of terms, trained so that a sentence finds the passage that it came from."""
