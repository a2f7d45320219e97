"""Speed and quality measurements on the real data. Run each alone: `python -m benchmarks.NAME`."""
