"""Short programs that the manual points to. The tests run each."""
