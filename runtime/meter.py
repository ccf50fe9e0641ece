"""`Meter` lives with the programs, and can be imported from here too."""

from rewright.programs.meter import Meter

__all__ = ["Meter"]
