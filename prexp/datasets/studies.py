"""The name by which the manual's examples import their tables."""

from prexp.datasets.synthetic.studies import example_table

__all__ = ["example_table"]
