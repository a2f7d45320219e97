"""One file for each job, and the engine that runs them."""
