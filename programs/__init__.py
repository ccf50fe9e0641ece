"""How each task is done: one DSPy module per task, and the checks that guard it."""
