"""The two tasks that feed a knowledge graph: `entities` and `relations`."""
