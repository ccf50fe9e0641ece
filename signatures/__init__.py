"""What each task takes and returns: DSPy signatures and pydantic types. No I/O."""
