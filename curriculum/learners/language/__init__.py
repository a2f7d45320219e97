"""The learners of language models."""
