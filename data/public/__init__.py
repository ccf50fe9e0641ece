"""Readers for the public sets."""
