"""What each `job=` of the command line does."""
