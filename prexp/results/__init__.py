"""Stored results as Python objects: a job, a sweep, and the functions that reopen them."""
