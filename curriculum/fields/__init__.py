"""The parts of `result.json`, as types. Jobs fill them in, and reports are drawn from them alone."""
