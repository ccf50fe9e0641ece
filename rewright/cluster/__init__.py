"""Batches and the service on a Ray cluster. It needs the `ray` extra."""
