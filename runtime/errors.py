"""The error for faults of set-up."""


class SetupError(Exception):
    """Rewright cannot start as it is configured. The message says what to change."""


class StoreError(Exception):
    """The conversation store cannot be used just now. A write that raises this may or may not have been stored."""


class ConflictError(ValueError):
    """A write does not fit what the store holds, such as other turns under its idempotency key."""


class UnknownResultError(LookupError):
    """No kept result of this user has the id."""
