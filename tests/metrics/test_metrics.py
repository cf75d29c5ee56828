import numpy as np
import pytest
from hypothesis import given, settings
from numerics_support import prediction_of, randoms
from sklearn import metrics as peer
from sklearn.calibration import calibration_curve

from prexp.core import schema
from prexp.core.dataset import Dataset, Inputs
from prexp.core.memo import Memo
from prexp.core.prediction import REJECT
from prexp.decisions import Decisions, make_rule
from prexp.metrics import class_metrics, counts, curves, metrics_of
from prexp.metrics.assessment import ClassAssessment
from prexp.metrics.catalogue import theory as generalisation
from prexp.metrics.catalogue.residuals import residual_measures
from prexp.metrics.measure import Measure

METRICS = metrics_of("classification")
ABC = ["a", "b", "c"]
FOLDS = [slice(0, 12), slice(12, 30)]


def near(expected):
    return pytest.approx(expected, nan_ok=True)


def assessment_of(truth, decided, prediction, **cost):
    classes = tuple(ABC[: prediction.scores.shape[1]])
    dataset = Dataset("made up", Inputs.of(len(truth)), np.array(truth), classes)
    assessment = ClassAssessment(
        dataset, prediction, Memo(), make_rule(schema.Cost(**cost), schema.Decision(), classes)
    )
    assessment.decisions = Decisions(prediction.scores, np.array(decided), None, None)
    return assessment


def tied_case(random, classes=3):
    truth = np.concatenate([random.permutation(size) % classes for size in (12, 18)])
    return truth, prediction_of(random.multinomial(5, [1 / classes] * classes, 30) / 5, sizes=[12, 18])


@settings(max_examples=15)
@given(randoms)
def test_counted_rates_with_rejects_and_missing_classes(random):
    truth, decided = random.randint(0, random.randint(2, 4), 30), random.randint(-1, random.randint(1, 4), 30)
    prediction = prediction_of(np.zeros((30, 3)), sizes=[12, 18])
    ours = counts.averaged_rates(counts.tally(truth, decided, prediction), ABC, 1)

    def theirs(average, rows=slice(None)):
        found = peer.precision_recall_fscore_support(
            truth[rows], decided[rows], labels=[0, 1, 2], average=average, zero_division=np.nan
        )
        return zip(("precision", "recall", "f1"), found, strict=False)

    for name, values in theirs(None):
        assert [ours[f"class/{label}/{name}"].value for label in ABC] == near(list(values))
        assert ours[name].value == near(values[1])
    for average in ("macro", "micro", "weighted"):
        for name, value in theirs(average):
            assert ours[f"{name}_{average}"].value == near(value)
    for name, value in theirs("macro", FOLDS[1]):
        assert ours[f"{name}_macro"].folds[1] == near(value)
    others = decided[truth != 1]
    assert ours["false_positive_rate"].value == near(np.mean(others == 1))
    assert ours["specificity"].value == near(np.mean((others != 1) & (others != REJECT)))
    matrix = counts.confusion_matrix(truth, decided, 3)
    assert np.array_equal(matrix, peer.confusion_matrix(truth, decided, labels=[0, 1, 2, REJECT])[:3])
    assessment = assessment_of(truth, decided, prediction)
    rates = {name: METRICS[name](assessment) for name in ("accuracy", "error_rate", "reject_rate")}
    assert rates["accuracy"].value == near(peer.accuracy_score(truth, decided))
    assert rates["reject_rate"].value == near(matrix[:, -1].sum() / 30)
    assert sum(rate.folds for rate in rates.values()) == near([1, 1])


def test_several_labels_are_averaged_as_scikit_learn_does():
    truth, decided = np.random.RandomState(0).randint(0, 2, (2, 30, 3))
    prediction = prediction_of(np.zeros((30, 2)))
    each = [counts.tally(*pair, prediction) for pair in zip(truth.T, decided.T, strict=True)]
    ours = counts.averaged_rates(counts.Tallies.of_last_classes(each), ABC, None)
    for average in ("macro", "micro", "weighted"):
        assert ours[f"f1_{average}"].value == near(peer.f1_score(truth, decided, average=average))


@given(randoms)
def test_mcc_and_kappa_equal_scikit_learns_with_rejects_as_one_more_decision(random):
    truth, decided = np.arange(30) % 3, np.append([0, 1] * 7, random.randint(-1, 3, 16))
    assessment = assessment_of(truth, decided, prediction_of(np.zeros((30, 3)), sizes=[12, 18]))
    for name, theirs in (("mcc", peer.matthews_corrcoef), ("kappa", peer.cohen_kappa_score)):
        assert METRICS[name](assessment).value == near(theirs(truth, decided))
        assert METRICS[name](assessment).folds == near([theirs(truth[fold], decided[fold]) for fold in FOLDS])
    assert METRICS["sensitivity"](assessment).value == near(
        peer.recall_score(truth, decided, labels=[0, 1, 2], average="macro")
    )


@pytest.mark.parametrize(
    ("price", "shares", "constant"),
    [(None, [0.7, 0.3], 0.7), (0.2, [0.7, 0.3], 0.2), (0, [0.7, 0.3], np.nan), (None, [0.9, 0.1], 1.5)],
)
def test_cost_is_normalised_by_the_best_constant_decision_that_training_suggests(price, shares, constant):
    truth, decided = [1, 0, 1, 1, *[0] * 6], [0, 1, 1, 1, *[0] * 6]
    costs = {"labels": ["a", "b"], "matrix": [[0, 1], [5, 0]], "reject": price}
    assessment = assessment_of(truth, decided, prediction_of(np.zeros((10, 2)), shares=shares), **costs)
    assert METRICS["expected_cost"](assessment).value == near(0.6)
    assert METRICS["normalized_cost"](assessment).value == near(0.6 / constant)


@settings(max_examples=6)
@given(randoms)
def test_areas_are_means_over_folds(random):
    truth, prediction = tied_case(random)
    scores, members = prediction.scores, truth[:, None] == np.arange(3)
    ours = curves.RankedScores.of(scores, members, FOLDS).measures(ABC, None)
    ours |= curves.micro_areas(scores, members, FOLDS)
    for name, area in zip(curves.AREAS, (peer.roc_auc_score, peer.average_precision_score), strict=True):
        for average in ("macro", "micro", "weighted"):
            expected = [area(members[fold], scores[fold], average=average) for fold in FOLDS]
            assert ours[f"{name}_{average}"].folds == near(expected)
            assert ours[f"{name}_{average}"].value == near(np.mean(expected))


def test_a_folds_weighted_area_uses_that_folds_class_sizes():
    truth = np.repeat([0, 1, 2, 0, 1, 2], [8, 2, 2, 3, 5, 10])
    scores, members = np.random.RandomState(0).rand(30, 3), truth[:, None] == np.arange(3)
    ours = curves.RankedScores.of(scores, members, FOLDS).measures(ABC, None)["roc_auc_weighted"]
    assert ours.folds == near([peer.roc_auc_score(members[f], scores[f], average="weighted") for f in FOLDS])


def test_areas_are_pooled_where_a_fold_lacks_a_class_and_undefined_for_an_absent_one():
    truth, scores = np.repeat([0, 1], [20, 10]), np.random.RandomState(0).rand(30, 3).round(1)
    ours = curves.RankedScores.of(scores, truth[:, None] == np.arange(3), FOLDS).measures(ABC, 1)
    assert ours["roc_auc"] == (near(peer.roc_auc_score(truth, scores[:, 1])), None)
    assert np.isnan([ours["class/c/roc_auc"].value, ours["class/c/average_precision"].value]).all()


@given(randoms)
def test_curves_pass_through_scikit_learns_points(random):
    truth, prediction = tied_case(random, 2)
    scores = prediction.scores[:, 1]
    ranking = curves.Thresholds.of(scores, truth == 1)
    alarms, hits, _ = peer.roc_curve(truth, scores, drop_intermediate=False)
    ours = set(zip(*ranking.roc(), strict=True))
    assert ours <= set(zip(alarms, hits, strict=True))
    assert peer.auc(*ranking.roc()) == near(peer.auc(alarms, hits))
    assert peer.auc(*ranking.precision_recall()) == near(peer.average_precision_score(truth, scores))


@pytest.mark.parametrize("unit", [1e-14, 1, 1e9])
@given(random=randoms)
def test_error_reject_curve_rejects_tied_rows_together_in_any_unit_of_cost(unit, random):
    levels, wrong = random.randint(-6, 0, 40), random.rand(40) < 0.3
    noisy = levels * 0.1 * unit * (1 + 2e-16 * random.randint(-1, 2, 40))
    rejects, errors = curves.error_reject_curve(noisy, wrong)
    cuts = [-7, *np.unique(levels)]
    assert rejects == near([np.mean(levels <= cut) for cut in cuts])
    assert errors == near([np.mean(wrong & (levels > cut)) for cut in cuts])


@pytest.mark.parametrize("classes", [2, 3])
@settings(max_examples=10)
@given(random=randoms)
def test_probability_measures(classes, random):
    truth, prediction = tied_case(random, classes)
    assessment = assessment_of(truth, truth, prediction)
    ours = {name: METRICS[name](assessment) for name in ("log_loss", "brier")}
    assert ours["log_loss"].value == near(peer.log_loss(truth, prediction.scores))
    assert ours["brier"].value == near(peer.brier_score_loss(truth, prediction.scores))


def test_reliability():
    claimed, chance = np.random.RandomState(0).rand(2, 200)
    (means, shares), sizes = curves.reliability(claimed, chance < claimed)
    assert np.array([shares, means]) == near(
        np.array(calibration_curve(chance < claimed, claimed, n_bins=10))
    )
    assert np.array_equal(sizes, np.histogram(claimed, 10, (0, 1))[0])


@settings(max_examples=10)
@given(randoms)
def test_residual_measures(random):
    truth, values = random.randn(2, 30) + 1e6
    ours = residual_measures(truth, prediction_of(values[:, None], "value", [12, 18]))
    functions = (
        peer.root_mean_squared_error,
        peer.mean_squared_error,
        peer.mean_absolute_error,
        peer.r2_score,
    )
    for name, function in zip(("rmse", "mse", "mae", "r2"), functions, strict=True):
        assert ours[name].value == near(function(truth, values))
        assert ours[name].folds == near([function(truth[fold], values[fold]) for fold in FOLDS])


def test_r2_of_a_constant_truth_is_undefined():
    prediction = prediction_of(np.zeros((30, 1)), "value", [12, 18])
    assert np.isnan(residual_measures(np.full(30, 0.1), prediction)["r2"].value)
    assert np.isnan(residual_measures(np.repeat([0.1, 0.7], [12, 18]), prediction)["r2"].folds).all()


@given(randoms)
def test_decompositions_add_up_to_the_error(random):
    rows = random.randint(0, 10, 50)
    truth, decided = random.randint(0, 3, 10)[rows], random.randint(0, 3, 50)
    parts = generalisation.zero_one_decomposition(rows, truth, decided)
    main = np.array([np.bincount(decided[rows == row]).argmax() for row in rows])
    assert parts["bias"].value == near(np.mean(main != truth))
    assert parts["variance"].value == near(np.mean(main != decided))
    assert parts["bias"].value + parts["net_variance"].value == near(np.mean(decided != truth))
    parts = generalisation.squared_decomposition(rows, truth, decided)
    assert parts["variance"].value == near(np.mean([decided[rows == row].var() for row in rows]))
    assert parts["squared_bias"].value + parts["variance"].value == near(np.mean((decided - truth) ** 2))


def test_nothing_is_decomposed_where_each_row_is_tested_once():
    rows = np.arange(4)
    assert generalisation.zero_one_decomposition(rows, rows, rows) == {}
    assert generalisation.squared_decomposition(rows, rows, rows) == {}


def test_vapniks_bound():
    # 10 (ln 200 + 1) - ln 0.0125 = 67.3652
    assert generalisation.vapnik_bound(0.1, 1000, 10) == near(0.1 + 0.0673652**0.5)
    assert np.isnan(generalisation.vapnik_bound(0.1, 9, 10))


def test_spread_and_direction():
    assert Measure(0, np.array([1, np.nan, 3])).spread == near(2**0.5)
    assert Measure(0, np.array([1, np.nan])).spread is None
    known = METRICS | metrics_of("regression") | class_metrics("classification", ("x", "f1"))
    assert all(
        known[name].greater_is_better
        for name in ["balanced_accuracy", "average_precision_micro", "class/x/f1"]
    )
    assert not any(
        known[name].greater_is_better for name in ["rmse", "expected_cost", "class/f1/false_positive_rate"]
    )
