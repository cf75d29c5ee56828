"""Tells a learner that acts on a job's costs what they are, and checks that nothing stands in its way."""

from dataclasses import astuple, replace

import numpy as np
from sklearn.base import clone

from prexp.core import schema
from prexp.core.component import Component
from prexp.core.digests import digest
from prexp.core.errors import UsageError
from prexp.decisions import Rule
from prexp.decisions.prices import RowCharge, Stakes
from prexp.fitting.recipe import Recipe
from prexp.fitting.task import Task
from prexp.learners.answering import AnsweringClassifier
from prexp.metrics.assessment import Assessment


def check_has_no_steps(learner: Component, steps: list[Component]) -> None:
    """A step would mix the columns, or the symbols."""
    if steps and isinstance(learner.prototype, AnsweringClassifier):
        name = type(learner.prototype).__name__
        raise UsageError(f"{name} takes its inputs as read. Remove preprocess, which has steps.")


def check_stands_alone(recipe: Recipe, task: Task) -> None:
    """Of a classifier that refuses rows or buys columns, as what surrounds it would lose sight of that."""
    learner, name = recipe.learner.prototype, recipe.adapter.name
    if not isinstance(learner, AnsweringClassifier):
        return
    if task.target_kind != "classes":
        raise UsageError(f"{name} is for one class a row, and not for {task.name}. Run it on each target.")
    if recipe.supervision.method != "supervised":
        raise UsageError(f"{name} takes its inputs as read, with their labels. Remove supervision.")
    learner.check_classes(task.dataset.classes)


def with_stakes(recipe: Recipe, config: schema.JobConfig, task: Task) -> Recipe:
    """They join the learner's key, so that neither a fit nor the cache serves a job with other costs."""
    learner = recipe.learner
    if not recipe.adapter.declared("takes_stakes", False):
        return recipe
    if learner.prototype.stakes is not None:
        raise UsageError("classifier.stakes comes from the job's costs. Remove it, and set cost.features.")
    rule = task.rule(config)
    assert isinstance(rule, Rule)
    stakes = _stakes(rule, [column.name for column in task.dataset.columns if column.is_input])
    prototype = clone(learner.prototype).set_params(stakes=stakes)
    return replace(recipe, learner=Component(learner.config | {"stakes": digest(astuple(stakes))}, prototype))


def _stakes(rule: Rule, inputs: list[str]) -> Stakes:
    costs = rule.costs
    prices = costs.prices.of_inputs if costs.prices else np.zeros(len(inputs))
    charges, of_rows = costs.matrix.copy(), []
    for truth, decision, name in costs.columns:
        if name not in inputs or prices[inputs.index(name)]:
            raise UsageError(
                f"cost.matrix names the column '{name}', so the policy must know it from the start. "
                "Keep it among the inputs, and give it no price in cost.features."
            )
        charges[truth, decision] = 0
        of_rows.append(RowCharge(truth, decision, inputs.index(name)))
    # No other rule rejects a row because that is cheaper.
    reject = costs.reject if rule.method == "bayes" else None
    return Stakes(prices, charges, reject, costs.balanced, rule.priors, tuple(of_rows))


def purchase_notes(assessment: Assessment) -> list[str]:
    """Where a policy had nothing to choose, which is seldom what was meant."""
    if assessment.prediction.bought is None or not assessment.rule:
        return []
    prices = assessment.rule.all_costs[0].prices
    if prices is None or not prices.of_inputs.any():
        return ["No input has a price, so the policy takes them all. cost.features gives them prices."]
    if not prices.spending(assessment.prediction).any():
        return ["A policy bought nothing, since no column is worth its price. cost.matrix prices the errors."]
    return []
