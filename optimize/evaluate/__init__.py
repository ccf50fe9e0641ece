"""What is made of an evaluation's results: intervals, comparisons, the gate and the report."""
