"""Plans a sweep's jobs, has workers run them, and keeps what they finish."""
