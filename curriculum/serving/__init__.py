"""A saved model at work on new text."""
