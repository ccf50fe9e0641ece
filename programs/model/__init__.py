"""How a program speaks to a model, whichever backend runs it."""
