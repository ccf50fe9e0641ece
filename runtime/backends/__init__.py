"""Embedded and served models, each offered to the programs as a `dspy.LM`."""
