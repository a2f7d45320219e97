"""From text files to a memory-mapped corpus."""
