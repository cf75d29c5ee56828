"""By how much the variance over test rows falls short.

A test row trains the other splits' models, so the errors of neighbouring rows go together, and the more so
the more closely a learner follows single rows. benchmarks/verdicts.py measures what these factors give.
"""

import numpy as np

from prexp.core.record import SplitFacts
from prexp.metrics.assessment import Assessment, ClassAssessment

# A pair of rows can count twice, once with each of them tested, so a factor is about 2 at most.
_MOST = 2.1
_LEAST_OF_INTERVAL, _LEAST_OF_TEST = 1.5, 1.3
# Repeats and many folds average out the noise of the splits, and leave what the rows have in common.
_LEAST_IN_MANY_SPLITS = 1.6
# A rule that can bend, such as a vote of neighbours, follows single rows even where its posteriors are true.
_LEAST_INSTABILITY_UNLESS_LINEAR = 0.6
_MOST_FOLDS = 10


def overconfidence(assessment: Assessment) -> float:
    """The share of a classifier's errors that its own posteriors did not foresee; 1 where that is unknown.

    It is near 0 for a learner that smooths over many rows, and 1 for one that learns each by heart.
    """
    prediction = assessment.prediction
    if not isinstance(assessment, ClassAssessment) or prediction.kind != "posterior":
        return 1.0
    if any(facts.get("calibration") == "fitted" for facts in prediction.facts):
        return 1.0
    errors = assessment.shares @ (prediction.scores.argmax(axis=1) != assessment.truth)
    foreseen = assessment.shares @ (1 - prediction.scores.max(axis=1))
    return float(np.clip(1 - foreseen / errors, 0, 1)) if errors > 0 else 0.0


def instability(overconfident: float, is_linear: bool) -> float:
    """From 0, for a hyperplane that has rows enough, to 1."""
    least = 0 if is_linear else _LEAST_INSTABILITY_UNLESS_LINEAR
    return least + (1 - least) * overconfident


def of_interval(splits: SplitFacts, overconfident: float) -> float:
    """One split's interval is that of its one model, whose test rows are independent."""
    return 1.0 if splits.count == 1 else _between(_LEAST_OF_INTERVAL, splits, overconfident)


def of_test(splits: SplitFacts, instabilities: tuple[float, float]) -> float:
    """A verdict is about methods, so on one split too it allows for the luck of the training rows."""
    unstable = sum(instabilities) / 2
    if splits.count == 1:
        return 1 + min(splits.test_to_train, 1) * unstable
    return _between(_LEAST_OF_TEST, splits, unstable)


def _between(least: float, splits: SplitFacts, share: float) -> float:
    if splits.count > _MOST_FOLDS:
        least = _LEAST_IN_MANY_SPLITS
    return least + (_MOST - least) * share
