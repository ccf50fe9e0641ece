"""What the four reasoning tasks share: several calls, chunks, checked chains, and the forms of their replies."""
