"""The mirror of the records in MLflow, and exported models."""
