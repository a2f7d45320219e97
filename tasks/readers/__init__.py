"""Parsers for the file formats of the tasks."""
