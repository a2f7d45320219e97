"""A fitted model that stands alone, and how it answers."""
