"""Makes a prediction ready to be decided: a row for each case, with its amounts and any fitted threshold."""

from dataclasses import dataclass, replace

import numpy as np

from prexp.core.dataset import Dataset
from prexp.core.errors import UsageError
from prexp.core.prediction import HELD_OUT, Prediction
from prexp.decisions import AnyRule, HeldOut

Facts = dict[str, object]


@dataclass(frozen=True)
class Cases:
    """A case is what gets one decision: a row, or with `by_group` all the rows of a group."""

    dataset: Dataset
    rule: AnyRule | None
    by_group: bool

    def ready(self, prediction: Prediction) -> Prediction:
        """With the predictions that it holds, which are decided by the same thresholds."""
        learnt = [self.learnt(facts) for facts in prediction.facts]
        training, probe = prediction.training, prediction.probe
        if self.rule and any(costs.columns for costs in self.rule.all_costs):
            probe = None  # a point of the grid has no amounts
        return replace(
            self._decidable(prediction, learnt),
            training=training and self._decidable(training, learnt),
            probe=probe and _knowing(probe, learnt[:1]),
            shuffled=tuple(self._decidable(one, learnt) for one in prediction.shuffled),
        )

    def learnt(self, facts: Facts) -> Facts:
        """What the rule learns in the split that has these facts."""
        if not self.rule or not self.rule.needs_fit:
            return {}
        inner = facts[HELD_OUT]
        assert isinstance(inner, Prediction)
        inner, weights = self._of_cases(inner), self.dataset.weights
        truth = self.dataset.targets[inner.rows]
        return self.rule.fit(HeldOut(inner, truth, None if weights is None else weights[inner.rows]))

    def _decidable(self, prediction: Prediction, learnt: list[Facts]) -> Prediction:
        cases = _knowing(self._of_cases(prediction), learnt)
        amounts = self.dataset.inputs.amounts
        return replace(cases, amounts={name: values[cases.rows] for name, values in amounts.items()})

    def _of_cases(self, prediction: Prediction) -> Prediction:
        if not self.by_group:
            return prediction
        assert self.dataset.groups is not None
        return prediction.pooled(self.dataset.groups[prediction.rows])


def _knowing(prediction: Prediction, learnt: list[Facts]) -> Prediction:
    if not any(learnt):
        return prediction
    return replace(
        prediction, facts=tuple(one | more for one, more in zip(prediction.facts, learnt, strict=True))
    )


def check_groups_are_cases(dataset: Dataset, rows: np.ndarray, cost_columns: list[str]) -> None:
    """A group can have one decision only if its rows agree in all that the decision is judged by."""
    if dataset.groups is None:
        raise UsageError("metric.unit=group needs dataset.group, the column that names each row's group.")
    judged_by = {"the target": dataset.targets}
    if dataset.weights is not None:
        judged_by["dataset.weight"] = dataset.weights
    judged_by |= {f"the cost '{name}'": dataset.inputs.amounts[name] for name in cost_columns}
    judged_by |= {f"the subgroup '{name}'": levels.codes for name, levels in dataset.subgroups.items()}
    _, firsts, places = np.unique(dataset.groups[rows], return_index=True, return_inverse=True)
    for name, values in judged_by.items():
        differs = (values[rows] != values[rows[firsts[places]]]).reshape(len(rows), -1).any(axis=1)
        if differs.any():
            first, other = dataset.file_rows(rows[[firsts[places[differs.argmax()]], differs.argmax()]]) + 1
            raise UsageError(
                f"metric.unit=group makes one decision for each group, but data rows {first:,} and {other:,} "
                f"are of one group and differ in {name}. Make each group agree in it, or use metric.unit=row."
            )
