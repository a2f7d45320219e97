"""A user's own score."""
