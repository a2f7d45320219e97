"""Scores by item, and the intervals and verdicts that follow from them."""
