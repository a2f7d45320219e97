"""What a job found, as the plain data of `result.json`."""
