"""A stochastic grammar for each class of strings."""
