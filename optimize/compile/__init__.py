"""Compiling: DSPy's optimizers on a task's examples, within a budget, ending in an artifact."""
