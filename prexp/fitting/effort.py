"""The time and the warnings that went into a prediction."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from prexp.core.prediction import Prediction

# Among the facts of a split: the `Work` of each fit behind it, inner ones too, by an id of that fit.
EFFORT = "effort"


class Work(NamedTuple):
    """Of one fit, as measured when it was made."""

    fit_seconds: float
    predict_seconds: float
    warnings: Mapping[str, int]
    cached: bool = False


Effort = Mapping[str, Work]


def effort_of(predictions: Iterable[Prediction]) -> Effort:
    """A fit that serves several of them counts once."""
    return {
        fit: work
        for prediction in predictions
        for facts in prediction.facts
        for fit, work in facts.get(EFFORT, {}).items()
    }
