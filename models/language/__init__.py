"""A small transformer that predicts the next piece of a text, and its optimiser."""
