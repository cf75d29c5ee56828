"""Weighted metrics against scikit-learn's, and influences against what a little more weight really does."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from numerics_support import prediction_of
from scipy import stats
from sklearn import metrics as peer

from prexp.core import schema
from prexp.core.dataset import Dataset, Inputs
from prexp.core.errors import UsageError
from prexp.core.memo import Memo
from prexp.core.record import SplitFacts
from prexp.decisions import PerLabel, make_rule
from prexp.metrics import class_metrics, counts, curves, metrics_of
from prexp.metrics.assessment import Assessment, ClassAssessment, LabelAssessment
from prexp.metrics.metric import CLASSIFICATION, CLUSTERING, MULTI_LABEL, REGRESSION
from prexp.metrics.own import own_metric
from prexp.runner.measuring import interval_of

ROWS = 60
WEIGHTS = np.random.default_rng(0).lognormal(size=ROWS) * (np.arange(ROWS) != 7)
METRICS = metrics_of(CLASSIFICATION)
HOLDOUT = SplitFacts(digest="", training_digest="", method="", count=1, tested_by="rows", test_to_train=0.5)
FOLDS = HOLDOUT.model_copy(update={"count": 5, "tested_by": "folds", "test_to_train": 0.25})


def of_classes(truth, scores, weights=None, groups=None, sizes=None, **cost):
    classes = tuple("abc"[: np.shape(scores)[1]])
    data = Dataset("", Inputs.of(len(truth)), np.array(truth), classes, groups=groups, weights=weights)
    rule = make_rule(schema.Cost(**cost), schema.Decision(), classes)
    return ClassAssessment(
        data, prediction_of(scores, sizes=sizes), Memo(), rule, 1 if len(classes) == 2 else None
    )


def voted(classes, weights, **cost):
    """Scores with ties."""
    random, truth = np.random.default_rng(1), np.arange(ROWS) % classes
    votes = random.multinomial(7, [1 / classes] * classes, ROWS) + np.eye(classes)[truth] + 0.5
    return of_classes(truth, votes / votes.sum(axis=1, keepdims=True), weights, **cost)


def labelled(weights):
    random = np.random.default_rng(2)
    truth = random.integers(0, 2, (ROWS, 3))
    rule = PerLabel((make_rule(schema.Cost(reject=0.42), schema.Decision(), ("0", "1")),) * 3)
    data = Dataset("", Inputs.of(ROWS), truth, tuple("abc"), weights=weights)
    return LabelAssessment(
        data, prediction_of((0.2 * truth + 0.8 * random.random((ROWS, 3))).round(1)), Memo(), rule
    )


def valued(weights):
    truth, noise = np.random.default_rng(3).normal(size=(2, ROWS))
    data = Dataset("", Inputs.of(ROWS), truth, weights=weights)
    return Assessment(data, prediction_of((truth + noise / 2)[:, None], "value"), Memo())


@pytest.mark.parametrize(
    ("task", "make"),
    [
        (CLASSIFICATION, partial(voted, 2, labels=["a", "b"], matrix=[[0, 1], [2, 0]])),
        (CLASSIFICATION, partial(voted, 3, reject=0.55)),
        (MULTI_LABEL, labelled),
        (REGRESSION, valued),
    ],
)
def test_a_rows_influence_is_what_more_weight_on_it_does(task, make):
    whole, rows = make(WEIGHTS), range(0, ROWS, 7)
    heavier = [make(WEIGHTS * (1 + 1e-6 * (np.arange(ROWS) == row))) for row in rows]
    scaled, unweighted, even = make(WEIGHTS * 1e-3), make(None), make(np.full(ROWS, 7.0))
    metrics = (metrics_of(task) | class_metrics(task, whole.dataset.classes)).values()
    assert all(one.influence for one in metrics if "standard" in one.tasks[task] and not one.suits)
    for metric in (one for one in metrics if one.influence and np.isfinite(one(whole).value)):
        slopes = [(metric(one).value - metric(whole).value) * 1e6 for one in heavier]
        assert metric.influence(whole).values[rows] == pytest.approx(slopes, abs=1e-6), metric.name
        low, high = interval_of(metric, whole, HOLDOUT)
        assert low <= metric(whole).value <= high
        assert interval_of(metric, scaled, HOLDOUT) == pytest.approx((low, high)), metric.name
        assert interval_of(metric, even, HOLDOUT) == pytest.approx(interval_of(metric, unweighted, HOLDOUT))


@pytest.mark.parametrize("classes", [2, 3])
def test_weighted_figures_of_classes_are_scikit_learns(classes):
    one = voted(classes, WEIGHTS)
    truth, final, scores = one.truth, one.final, one.decisions.scores
    average = "binary" if classes == 2 else "macro"
    of_decisions = {
        "accuracy": peer.accuracy_score,
        "expected_cost": peer.zero_one_loss,
        "balanced_accuracy": peer.balanced_accuracy_score,
        "mcc": peer.matthews_corrcoef,
        "kappa": peer.cohen_kappa_score,
        "precision": partial(peer.precision_score, average=average),
        "f1": partial(peer.f1_score, average=average),
        "f1_weighted": partial(peer.f1_score, average="weighted"),
    }
    expected = {name: score(truth, final, sample_weight=WEIGHTS) for name, score in of_decisions.items()}
    expected["log_loss"] = peer.log_loss(truth, scores, sample_weight=WEIGHTS)
    expected["brier"] = peer.brier_score_loss(truth, scores, sample_weight=WEIGHTS)
    for name, area in zip(curves.AREAS, (peer.roc_auc_score, peer.average_precision_score), strict=True):
        for mean in ("macro", "micro", "weighted"):
            expected[f"{name}_{mean}"] = area(one.members, scores, average=mean, sample_weight=WEIGHTS)
    assert {name: METRICS[name](one).value for name in expected} == pytest.approx(expected)
    assert METRICS["accuracy"].baseline(one) == pytest.approx(np.average(truth == 0, weights=WEIGHTS))
    matrix = counts.confusion_matrix(truth, final, classes, WEIGHTS)[:, :-1]
    assert matrix == pytest.approx(peer.confusion_matrix(truth, final, sample_weight=WEIGHTS))


def test_weighted_figures_of_values_are_scikit_learns():
    one = valued(WEIGHTS)
    peers = {"rmse": peer.root_mean_squared_error, "mae": peer.mean_absolute_error, "r2": peer.r2_score}
    for name, score in peers.items():
        expected = score(one.truth, one.values, sample_weight=WEIGHTS)
        assert metrics_of(REGRESSION)[name](one).value == pytest.approx(expected)


def test_whole_weights_draw_the_curves_of_repeated_rows():
    random = np.random.default_rng(0)
    scores, marks, copies = random.random(40).round(1), random.random(40) < 0.4, random.integers(1, 4, 40)
    repeated = np.repeat(scores, copies), np.repeat(marks, copies)
    assert np.allclose(curves.error_reject_curve(scores, marks, copies), curves.error_reject_curve(*repeated))
    assert np.allclose(curves.reliability(scores, marks, copies)[0], curves.reliability(*repeated)[0])
    assert np.allclose(
        curves.Thresholds.of(scores, marks, copies).roc(), curves.Thresholds.of(*repeated).roc()
    )


def test_weights_count_in_the_agreement_of_clusters():
    truth, clusters = np.random.default_rng(0).integers(0, 3, (2, ROWS))
    kept = np.arange(ROWS) % 4 > 0
    data = Dataset("", Inputs.of(ROWS), truth, tuple("abc"), weights=kept * 0.3)
    one = Assessment(data, prediction_of(clusters[:, None], "cluster"), Memo())
    for name, score in (
        ("adjusted_rand", peer.adjusted_rand_score),
        ("nmi", peer.normalized_mutual_info_score),
    ):
        assert metrics_of(CLUSTERING)[name](one).value == pytest.approx(score(truth[kept], clusters[kept]))


def test_a_users_metric_gets_the_weights_or_is_refused():
    one, config = voted(2, WEIGHTS), schema.CustomMetric.model_construct()
    mine = own_metric("mine", config, peer.cohen_kappa_score, one.dataset)
    assert mine(one).value == pytest.approx(METRICS["kappa"](one).value)
    with pytest.raises(UsageError, match=r"would ignore dataset\.weight"):
        own_metric("mine", config, lambda truth, decisions: 0.0, one.dataset)


def wilson(hits, rows):
    return pytest.approx(tuple(stats.binomtest(hits, rows).proportion_ci(method="wilson")))


def test_a_rate_has_wilsons_interval_on_its_own_denominator():
    truth, decided = np.repeat([1, 1, 0, 0], [11, 4, 6, 79]), np.repeat([1, 0, 1, 0], [11, 4, 6, 79])
    one = of_classes(truth, np.eye(2)[decided])
    fractions = {"accuracy": (90, 100), "expected_cost": (10, 100), "recall": (11, 15), "precision": (11, 17)}
    for name, fraction in (fractions | {"specificity": (79, 85), "false_positive_rate": (6, 85)}).items():
        assert interval_of(METRICS[name], one, HOLDOUT) == wilson(*fraction), name


def test_a_sample_without_a_miss_does_not_rule_misses_out():
    truth = (np.arange(1000) % 200 < 3).astype(int)
    one = of_classes(truth, np.eye(2)[truth], sizes=[200] * 5, labels=["a", "b"], matrix=[[0, 1], [50, 0]])
    assert interval_of(METRICS["recall"], one, FOLDS) == wilson(15, 15)
    assert interval_of(METRICS["roc_auc"], one, FOLDS)[0] < 0.9
    assert interval_of(METRICS["balanced_accuracy"], one, FOLDS)[0] < 0.9
    assert interval_of(METRICS["expected_cost"], one, FOLDS)[1] > 0.2 * 15 * 50 / 1000


def test_copies_of_a_row_and_rows_of_a_group_that_agree_add_nothing():
    truth, decided = np.arange(40) % 2, np.arange(40) % 2 ^ (np.arange(40) < 8)
    copies = np.tile(np.arange(40), 5)
    once = of_classes(truth, np.eye(2)[decided])
    retested = replace(once, prediction=replace(prediction_of(np.eye(2)[decided[copies]]), rows=copies))
    assert interval_of(METRICS["accuracy"], retested, HOLDOUT) == wilson(32, 40)
    grouped = of_classes(truth[copies], np.eye(2)[decided[copies]], groups=copies)
    low, high = interval_of(METRICS["accuracy"], grouped, HOLDOUT)
    assert (low, high) == pytest.approx(wilson(32, 40).expected, abs=0.015)


def test_sites_that_differ_are_the_units():
    truth = np.arange(1000) % 2
    wrong = np.arange(1000) % 200 < np.repeat([5, 10, 30, 60, 95], 200)
    one = of_classes(truth, np.eye(2)[truth ^ wrong], sizes=[200] * 5)
    low, high = interval_of(METRICS["error_rate"], one, FOLDS)
    assert low < 0.1 and high > 0.35  # over rows it would be 0.16 to 0.24


def test_rows_of_one_class_have_the_intervals_that_they_can():
    whole = voted(2, None, sizes=[12] * 5)
    for chosen in (whole.truth == 0, np.arange(ROWS) < 3, np.arange(ROWS) == 0):
        some = replace(whole, prediction=whole.prediction.take(chosen), _computed={})
        found = {name: interval_of(metric, some, FOLDS) for name, metric in METRICS.items()}
        assert all(np.isfinite(ends).all() for ends in found.values() if ends)
        assert (found["accuracy"] is None) == (chosen.sum() == 1)
        assert (found["roc_auc"] is None) == (not some.truth.any())
