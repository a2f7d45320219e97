"""From a corpus and a plan to a model."""
