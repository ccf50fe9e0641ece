"""The error for faults of set-up."""


class SetupError(Exception):
    """Rewright cannot start as it is configured. The message says what to change."""
