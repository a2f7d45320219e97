"""A run's settings, their checks, and recipe files."""
