"""Many requests, from a file to a file: what `rewright run` does."""
