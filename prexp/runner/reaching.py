"""What decision=target asked for, beside what was reached on the test rows."""

import math
from collections.abc import Sequence

from prexp.core.errors import listing
from prexp.core.record import JobRecord
from prexp.decisions.operating_point import AIMS
from prexp.metrics.assessment import Assessment
from prexp.reports.displays import Table
from prexp.runner.breakdowns import Part
from prexp.runner.jobs import Job

# In reaches of a 95% interval, which leaves out the threshold's own error and the number of sites.
_PLAIN_MISS = 2


def thresholds_table(job: Job, assessment: Assessment) -> Table:
    name, asked = _target(job)
    facts, names = assessment.prediction.facts, job.resampling.facts.names
    reached = next(metric for metric in job.metrics if metric.name == name)(assessment).folds
    assert reached is not None
    rows = [
        [names[place] if names else place, own["threshold"], name, asked, float(reached[place])]
        for place, own in enumerate(facts)
    ]
    return Table(["split", "threshold", "metric", "asked", "reached"], rows)


def asked_for(job: Job) -> str:
    name, asked = _target(job)
    side = "at least" if AIMS[name].is_floor else "at most"
    return f"Asked: {name} of {side} {asked:g}, by a threshold fitted inside each training part."


def final_threshold(job: Job, facts: dict[str, object]) -> str:
    name, asked = _target(job)
    sentence = f"The threshold for {name} {asked:g} is {facts['threshold']:.4g}, from their inner splits"
    return f"{sentence}." if facts["is_assured"] else f"{sentence}, which could not assure it."


def alerts(job: Job, record: JobRecord, assessment: Assessment, splits: Sequence[Part]) -> list[str]:
    name, asked = _target(job)
    facts, found = assessment.prediction.facts, []
    if unsure := sum(not own["is_assured"] for own in facts):
        found.append(
            f"in {unsure} of {len(facts)} training parts, no threshold could assure it. "
            "The rows are too few, or the scores too weak. Ask for less."
        )
    reached = record.metrics[name]
    lead = 0 if reached is None else _lead(job, reached, *record.intervals.get(name, (math.nan, math.nan)))
    misses = [
        f"{part.figures[name][0]:.3g} in {part.names[0]}"
        for part in splits
        if _lead(job, *part.figures[name]) < -_PLAIN_MISS
    ]
    if misses or lead < -_PLAIN_MISS:
        where = listing(misses, 3) if misses else f"{reached:.3g}"
        found.append(
            f"it reached {where}. Those rows are unlike the training rows, so the promise does not hold."
        )
    elif lead > _PLAIN_MISS:
        found.append(
            f"it reached {reached:.3g}, which is more cautious than needed. "
            "If many rows have one score, a classifier with finer scores comes closer."
        )
    return [f"{record.name} was asked for {name} {asked:g}, but {text}" for text in found]


def _lead(job: Job, reached: float, low: float, high: float) -> float:
    """By how many times its interval's reach a figure is better than was asked. NaN without an interval."""
    name, asked = _target(job)
    reach = reached - low if reached > asked else high - reached
    lead = (reached - asked) / max(reach, 1e-12)
    return lead if AIMS[name].is_floor else -lead


def _target(job: Job) -> tuple[str, float]:
    decision = job.config.decision
    assert decision.metric is not None and decision.value is not None
    return decision.metric, decision.value
