"""Hydra's config groups and ready experiments."""
