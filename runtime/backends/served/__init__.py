"""Hosted and served models, and any `dspy.LM` that a user brings."""
