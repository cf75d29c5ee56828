"""The built-in metrics. Each module here lists its own in `METRICS`."""
