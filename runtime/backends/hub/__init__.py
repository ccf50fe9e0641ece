"""The published models, their download and their cache."""
