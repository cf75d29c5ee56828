from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from numerics_support import prediction_of, randoms
from sklearn.metrics import balanced_accuracy_score
from sklearn.naive_bayes import GaussianNB

from prexp.core import schema
from prexp.core.errors import UsageError
from prexp.core.prediction import REJECT
from prexp.decisions import make_rule

ABC = ["a", "b", "c"]


def rule_of(classes=ABC, decision=None, **cost):
    return make_rule(schema.Cost(**cost), schema.Decision(**decision or {}), classes)


@given(randoms)
def test_least_risk_agrees_with_exact_fractions_on_tied_votes(random):
    matrix, price = random.randint(-2, 4, (3, 3)), int(random.randint(0, 3))
    votes, unit = random.multinomial(10, [1 / 3] * 3, 40), 10.0 ** random.choice([-15, -1, 0, 9])
    expected = []
    for row in votes:
        risks = [sum(Fraction(int(row[j] * matrix[j, i]), 10) for j in range(3)) for i in range(3)]
        expected.append(REJECT if price < min(risks) else risks.index(min(risks)))
    order = random.permutation(3)
    shown, labels = matrix[np.ix_(order, order)] * unit, [ABC[code] for code in order]
    for rows, written in (("truth", shown), ("decision", shown.T)):
        rule = rule_of(labels=labels, matrix=written.tolist(), rows=rows, reject=price * unit)
        assert rule.decide(prediction_of(votes / 10)).final.tolist() == expected


@pytest.mark.parametrize("method", ["bayes", "map", "margin"])
def test_rounding_noise_does_not_break_a_tie_but_a_small_lead_does(method):
    scores = [[0.3, 0.1 + 0.2, 0.2], [0.2, 0.4, 0.4 + 1e-15], [0.4, 0.4 + 1e-9, 0.2]]
    assert rule_of(decision={"rule": method}).decide(prediction_of(scores)).final.tolist() == [0, 1, 1]


def test_risks_that_cancel_to_nothing_still_tie():
    rule = rule_of(ABC[:2], labels=ABC[:2], matrix=[[-1, 1], [1, -1]])
    assert rule.decide(prediction_of([[0.5, 0.5 + 2e-16]])).final.tolist() == [0]


def test_a_prohibitive_cost_does_not_blur_the_other_decisions():
    rule = rule_of(labels=ABC, matrix=[[0, 1, 1e15], [1, 0, 1e15], [1, 1, 0]], reject=0.3)
    assert rule.decide(prediction_of([[0.1, 0.9, 0], [0.4, 0.6, 0]])).final.tolist() == [1, REJECT]


@pytest.mark.parametrize("tenths", range(8))
def test_chows_rule_rejects_strictly_below_its_threshold(tenths):
    votes = np.random.RandomState(0).multinomial(10, [0.6, 0.3, 0.1], 300)
    decisions = rule_of(reject=tenths / 10).decide(prediction_of(votes / 10))
    assert np.array_equal(decisions.final == REJECT, votes.max(axis=1) < 10 - tenths)
    assert np.array_equal(decisions.forced, votes.argmax(axis=1))
    assert decisions.confidence == pytest.approx(votes.max(axis=1) / 10 - 1)


@pytest.mark.parametrize(
    ("priors", "labels", "meant"),
    [
        ("equal", None, [1 / 3] * 3),
        ([1, 2, 7], None, [0.1, 0.2, 0.7]),
        ([7, 1, 2], ["c", "a", "b"], [0.1, 0.2, 0.7]),
        ({"c": 0.7, "b": 0.2, "A": 0.1}, None, [0.1, 0.2, 0.7]),
    ],
)
def test_new_priors_equal_a_refit_under_them(priors, labels, meant):
    y = np.repeat([0, 1, 2], [30, 20, 10])
    X = np.random.RandomState(0).randn(60, 2) + y[:, None]
    prediction = prediction_of(GaussianNB().fit(X, y).predict_proba(X), shares=np.bincount(y) / 60)
    decisions = rule_of(decision={"priors": priors}, labels=labels).decide(prediction)
    assert decisions.scores == pytest.approx(GaussianNB(priors=meant).fit(X, y).predict_proba(X))


def test_priors_of_zero_and_classes_that_training_lacks():
    prediction = prediction_of([[1, 0, 0], [0.5, 0.5, 0]], shares=[0.5, 0.5, 0])
    scores = rule_of(decision={"priors": [0, 1, 3]}).decide(prediction).scores
    assert scores.tolist() == [[0, 0.25, 0.75], [0, 1, 0]]


@given(randoms)
def test_balanced_costs_use_each_splits_shares_and_charge_the_balanced_error(random):
    scores, shares = random.dirichlet([1] * 3, 30), random.dirichlet([3] * 3, 2)
    rule, truth = rule_of(method="balanced"), np.append([0, 1, 2], random.randint(0, 3, 27))
    prediction = prediction_of(scores, sizes=[10, 20], shares=shares)
    final = rule.decide(prediction).final
    assert np.array_equal(final, (scores / np.repeat(shares, [10, 20], axis=0)).argmax(axis=1))
    assert rule.costs.charges(truth, final, prediction, None).mean() == pytest.approx(
        1 - balanced_accuracy_score(truth, final)
    )


def test_the_margin_rule_rejects_a_lead_below_the_gap():
    prediction = prediction_of([[0.3, 0.1, -5], [-1, -0.9, -7], [-9, -9, 4]], "discriminant")
    decisions = rule_of(decision={"rule": "margin", "gap": 0.2}).decide(prediction)
    assert decisions.final.tolist() == [0, REJECT, 2]
    assert decisions.confidence == pytest.approx([0.2, 0.1, 13])


def test_costs_never_apply_to_margins_and_map_only_pays_them():
    costs = {"labels": ABC[:2], "matrix": [[0, 1], [5, 0]], "reject": 0.1}
    with pytest.raises(ValueError, match="posteriors only"):
        rule_of(ABC[:2], **costs).decide(prediction_of([[1, -1]], "discriminant"))
    rule = rule_of(ABC[:2], {"rule": "map"}, **costs)
    assert rule.decide(prediction_of([[0.6, 0.4]])).final.tolist() == [0]
    truth, decided = np.array([1, 0, 0]), np.array([0, 1, REJECT])
    assert rule.costs.charges(truth, decided, prediction_of([[1, 0]] * 3), None).tolist() == [5, 1, 0.1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"matrix": [[0]]}, r"needs cost.labels.*\[a,b,c\]"),
        ({"labels": ABC, "matrix": [[0, 1, 1], [1, 0]]}, "must be 3 × 3.* 2 rows, of 3, 2 numbers"),
        ({"labels": ["a", "b", "cc"]}, "no class 'cc'. Did you mean 'c'"),
        ({"labels": ["a", "b", "b"]}, "each class once"),
        ({"decision": {"priors": [1, 2]}}, "a value for each of a, b, c"),
        ({"decision": {"priors": [0, 0, 0]}}, "not all 0"),
        ({"decision": {"priors": {"a": 1}}}, "decision.priors must name each class once"),
    ],
)
def test_bad_costs_and_priors_are_explained(settings, message):
    with pytest.raises(UsageError, match=message):
        rule_of(**settings)


def test_costs_in_words():
    assert rule_of(reject=0.2).costs.in_words(ABC) == "every error costs 1; rejecting costs 0.2"
    three = rule_of(labels=ABC, matrix=[[0, 1, 4], [1, 0, 1], [1, 1, 0]], rows="decision").costs
    assert three.in_words(ABC) == "deciding a when the truth is c costs 4; any other error costs 1"
    two = rule_of(["bad", "good"], labels=["good", "bad"], matrix=[[0, 1], [5, 0]]).costs
    assert two.in_words(["bad", "good"]) == (
        "deciding good when the truth is bad costs 5, deciding bad when the truth is good costs 1"
    )
