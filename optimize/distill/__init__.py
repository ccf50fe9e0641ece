"""Compiling to weights: examples are gathered, a fast model is trained on them, and it is exported for `--model`."""
