"""The checks and repairs that several tasks share."""
