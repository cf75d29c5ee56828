"""Turns scores into decisions under costs, priors and rejection."""

from prexp.decisions.costs import Costs, make_costs
from prexp.decisions.rule import Decisions, Rule, make_rule

__all__ = ["Costs", "Decisions", "Rule", "make_costs", "make_rule"]
