"""Turns the folders of finished runs into the tables and plots of docs/papers.md."""
