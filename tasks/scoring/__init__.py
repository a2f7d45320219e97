"""Runs any task on a model, beside its baselines."""
