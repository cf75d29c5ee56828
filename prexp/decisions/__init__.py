"""Turns scores into decisions under costs, priors and rejection."""

from prexp.decisions.combined import AnyRule, PerLabel, PerSplit
from prexp.decisions.costs import Costs, make_costs
from prexp.decisions.rule import Decisions, HeldOut, Rule, make_rule

__all__ = [
    "AnyRule",
    "Costs",
    "Decisions",
    "HeldOut",
    "PerLabel",
    "PerSplit",
    "Rule",
    "make_costs",
    "make_rule",
]
