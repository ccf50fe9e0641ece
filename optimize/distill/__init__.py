"""Compiling to weights: lessons are gathered, a student is trained on them, and it is exported for `--model`."""
