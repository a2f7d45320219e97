"""CBOW and skip-gram, on each backend."""
