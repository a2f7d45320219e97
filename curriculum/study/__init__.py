"""Trials, their stored results, and the experiments built from them."""
