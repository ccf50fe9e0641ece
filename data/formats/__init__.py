"""Readers for the formats that people save files in."""
