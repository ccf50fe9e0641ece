"""The shipped artifacts: one JSON file of instructions and demos per task."""
