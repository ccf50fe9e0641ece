"""The conversation store. It needs the `store` extra, so import its modules late."""
