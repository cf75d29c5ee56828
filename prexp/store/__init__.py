"""The records and predictions on disk."""
