"""What a long job leaves behind: results to resume from, traces and MLflow runs."""
