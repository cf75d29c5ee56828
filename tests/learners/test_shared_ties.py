"""k-NN's tied neighbours, against a vote that is counted row by row."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import prexp
from prexp.distances.structural import Members
from prexp.learners import KNN, KNNRegressor

VARIANTS = [
    {"k": k, "weights": weights, "ties": ties}
    for k in (1, 2, 5, 12)
    for weights in ("uniform", "distance")
    for ties in ("share", "first")
]


def slow_means(table, targets, k, weights, ties):
    means = []
    for distances in table.round(14).astype(np.float32):
        order = np.argsort(distances, kind="stable")
        votes = np.zeros(len(distances))
        votes[order[:k]] = 1
        if ties == "share":
            tied = distances == distances[order[k - 1]]
            votes[tied] = votes[tied].mean()
        if weights == "distance" and distances.min() == 0:
            votes *= distances == 0
        elif weights == "distance":
            votes /= distances
        means.append(votes @ targets / votes.sum())
    return np.array(means)


def distance_table(queries, rows, distance):
    if distance == "mahalanobis":
        return cdist(queries, rows, distance, VI=np.linalg.inv(np.cov(rows.T, bias=True)))
    return cdist(queries, rows, distance.replace("manhattan", "cityblock"))


def assert_votes(queries, rows, table, distance):
    random = np.random.RandomState(0)
    labels, values = random.permutation(table.shape[1]) % 3, random.randn(table.shape[1], 2) * [1, 1e-9]
    for learner, y, targets in ((KNN, labels, np.eye(3)[labels]), (KNNRegressor, values, values)):
        model = learner(distance=distance).fit(rows, y)
        for variant, scores in zip(VARIANTS, model.scores_each(queries, VARIANTS), strict=True):
            np.testing.assert_allclose(scores, slow_means(table, targets, **variant), rtol=1e-5)
            if variant["k"] < 12:
                assert np.array_equal(scores, model.scores_each(queries, [variant])[0])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "cosine", "mahalanobis"])
@pytest.mark.parametrize(
    ("count", "levels", "width"),
    [(12, 3, 2), (80, 3, 4), (5100, 3, 2), (4000, 60, 2)],
    ids=["all rows", "few rows", "many copies", "a tree"],
)
def test_votes_among_vectors(count, levels, width, distance, form):
    points = np.random.RandomState(1).randint(1, levels + 1, (count + 12, width)) * 1.0
    queries, rows = np.split(points, [12])
    queries[:4] += 0.5
    assert_votes(form(queries), form(rows), distance_table(queries, rows, distance), distance)


@pytest.mark.parametrize("distance", ["edit", "dtw"])
def test_votes_among_structures(distance):
    random = np.random.RandomState(0)
    objects = [random.randint(0, 2, (random.randint(1, 5), 1)) for _ in range(50)]
    if distance == "edit":
        objects = ["".join(map(str, one.ravel())) for one in objects]
    table = Members.of(objects[:10]).distances_to(Members.of(objects[10:]), distance)
    assert_votes(objects[:10], objects[10:], table, distance)


@pytest.mark.parametrize("learner", [KNN, KNNRegressor])
@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("count", [30, 5100])
def test_leaving_a_row_out_equals_a_fit_without_it_to_the_bit(count, distance, learner):
    random = np.random.RandomState(0)
    rows = random.randint(0, 3, (count, 2)) * 1.0
    y = np.arange(count) % 3 if learner is KNN else random.randn(count) * 10.0 ** random.randint(-9, 9, count)
    y[0] = y.max() if learner is KNN else 1e30
    chosen = np.append(np.arange(8), count - 1)
    ours = np.array(learner(distance=distance).fit(rows, y).left_out_scores(chosen, VARIANTS))
    for place, row in enumerate(chosen):
        refit = learner(distance=distance).fit(np.delete(rows, row, 0), np.delete(y, row))
        assert np.array_equal(ours[:, [place]], refit.scores_each(rows[[row]], VARIANTS))


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_shuffling_the_training_rows_changes_no_posterior(weights):
    random = np.random.RandomState(0)
    rows, y, order = random.randint(0, 4, (200, 4)), random.randint(0, 3, 200), random.permutation(170)
    model = KNN(7, weights=weights)
    before = model.fit(rows[:170], y[:170]).predict_proba(rows[170:])
    assert np.array_equal(model.fit(rows[order], y[order]).predict_proba(rows[170:]), before)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("distance", ["euclidean", "manhattan"])
def test_many_copies_of_few_rows_take_little_memory(distance, form):
    random = np.random.RandomState(0)
    kinds, y = random.randint(0, 4, 100_000), random.randint(0, 2, 100_000)
    rows = form(np.eye(4)[kinds])
    tracemalloc.start()
    posteriors = KNN(distance=distance).fit(rows, y).predict_proba(rows[:600])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert posteriors[:, 1] == pytest.approx((np.bincount(kinds, y) / np.bincount(kinds))[kinds[:600]])
    assert peak < 30e6


def test_a_file_sorted_by_its_class(saved):
    smoker = np.repeat(["yes", "no", "yes", "no"], [85, 15, 15, 85])
    data = saved({"smoker": smoker, "outcome": np.repeat(["case", "control"], 100)})
    result = prexp.run([*data, "classifier=knn", "tracking=none", "workers=1"])
    assert result.metrics["accuracy"] == pytest.approx(0.85)
