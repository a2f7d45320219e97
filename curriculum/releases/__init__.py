"""All that only the files of an earlier release need."""
