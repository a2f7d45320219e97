"""CBOW and skip-gram, with their kernels and the schedules that order their dimensions."""
