"""Static vectors that are distilled from a sentence-transformers model."""
