"""Labelled example sets, and the readers for them and for the public sets."""
