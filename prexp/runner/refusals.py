"""What a job must say of the strings that its grammars could not parse."""

import numpy as np

from prexp.core.errors import counted
from prexp.metrics.assessment import Assessment
from prexp.runner.jobs import Job

# Past this share of strings that are not parsed, the grammar is more likely at fault than the strings.
_TOO_MANY = 0.1


def refusal_notes(assessment: Assessment) -> list[str]:
    refused = assessment.prediction.refused
    if refused is None or not refused.any():
        return []
    return ["A string that no grammar parses is rejected, and counts in reject_rate."]


def refusal_alerts(job: Job, assessment: Assessment) -> list[str]:
    prediction = assessment.prediction
    alerts: list[str] = []
    if prediction.refused is None or not job.rule:
        return alerts
    for label in assessment.dataset.classes:
        shares = [dict(facts.get("unparsed", ())).get(label, 0) for facts in prediction.facts]
        if (share := float(np.mean(shares))) > _TOO_MANY:
            alerts.append(
                f"The rules for '{label}' do not parse {share:.0%} of that class's training strings. "
                "Check classifier.rules and classifier.symbols."
            )
    refused = int(prediction.refused.sum())
    if refused > _TOO_MANY * len(prediction.refused) and not alerts:
        alerts.append(
            f"No grammar parses {refused / len(prediction.refused):.0%} of the test strings. "
            "An inferred grammar accepts more with classifier.smoothing above 0, or a lower memory."
        )
    if refused and job.rank.depends_on == "costs" and job.rule.all_costs[0].reject is None:
        alerts.append(
            f"{counted(refused, 'string')} that no grammar parses had to be rejected, and rejecting has no "
            "price, so the cost is undefined. Set cost.reject."
        )
    return alerts
