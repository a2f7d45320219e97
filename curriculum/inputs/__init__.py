"""Loads and checks what a job says that it needs."""
