"""Fits, calibrates, selects, measures and compares."""
