"""From paragraph scores to a plan: which paragraphs are read, how often, and when."""
