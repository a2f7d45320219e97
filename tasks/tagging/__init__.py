"""Part-of-speech tags and named entities."""
