"""Data that prexp makes from a seed."""
