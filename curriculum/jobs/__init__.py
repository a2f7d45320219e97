"""The engine, and one file for each job."""
