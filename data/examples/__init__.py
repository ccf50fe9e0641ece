"""Labelled examples: reading them, splitting them, and the documents that they name."""
