"""Metrics and evaluation. Serving never imports this package."""
