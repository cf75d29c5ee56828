"""Divides rows into training and test parts."""

from prexp.splitters.splits import Population, make_splits, with_unlabelled

__all__ = ["Population", "make_splits", "with_unlabelled"]
