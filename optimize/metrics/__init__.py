"""How each task's results are judged. docs/evaluation.md says what each score measures."""
