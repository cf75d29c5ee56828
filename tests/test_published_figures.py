"""Figures on public data that were published, or were measured with other libraries."""

import numpy as np
import pytest
from numerics_support import measured

GERMAN = ["dataset=file", "classifier=logistic", "splitter.folds=10", "cost.labels=[1,2]"]


@pytest.fixture
def files(reference):
    def overrides(path, test_path=None):
        tested = [f"dataset.test_path={reference / test_path}", "splitter=predefined"] if test_path else []
        return ["dataset=file", f"dataset.path={reference / path}", *tested]

    return overrides


def right(assessments):
    return [np.count_nonzero(one.decisions.final == one.truth) for one in assessments]


def test_optdigits_table(assessed, files):
    found = assessed(
        *files("optdigits.tra", "optdigits.tes"),
        "preprocess=none",
        "classifier.k=range(1,12)",
        "classifier.ties=first",
    )
    assert right(found) == [1761, 1750, 1758, 1754, 1759, 1757, 1755, 1755, 1756, 1753, 1759]


def test_vowel_errors(assessed, files):
    data = [*files("vowel.train", "vowel.test"), "dataset.target=y", "preprocess=none"]
    found = assessed(*data, "classifier=lda,qda,knn,rda", "classifier.k=1", "classifier.blend=0.9")
    assert [462 - count for count in right(found)] == [257, 244, 202, 209]


def test_german_credit_under_its_costs(assessed, files):
    data = [*files("german.data"), *GERMAN]
    least_risk, likeliest = assessed(*data, "cost.matrix=[[0,1],[5,0]]", "decision=bayes,map")
    (transposed,) = assessed(*data, "cost.matrix=[[0,5],[1,0]]", "cost.rows=decision")
    assert least_risk.charges.mean() == pytest.approx(0.56, abs=0.03)
    assert likeliest.charges.mean() == pytest.approx(0.86, abs=0.04)
    np.testing.assert_array_equal(transposed.decisions.final, least_risk.decisions.final)


def test_heart_scale_svm(assessed, files):
    data = [*files("heart_scale"), "splitter=whole", "preprocess=none"]
    assert right(assessed(*data, "classifier=svm", f"classifier.gamma={1 / 13}")) == [234]


def test_parkinsons_by_row_and_by_subject(figures, files):
    data = [*files("parkinsons.data"), "dataset.target=status", "splitter=loo", "classifier.k=1"]
    assert figures("accuracy", *data) == [pytest.approx(0.954, abs=5e-4)]
    by_subject = figures("accuracy", *data, "dataset.group=name", r"dataset.group_pattern=S\d+")
    assert by_subject == [pytest.approx(0.744, abs=5e-4)]


def test_adult_trains_on_one_file_and_tests_on_the_other(assessed, files):
    (one,) = assessed(*files("adult.data", "adult.test"), "classifier=lda")
    assert (len(one.truth), one.dataset.classes) == (16281, ("<=50K", ">50K"))
    assert measured(one, "accuracy") > 0.83


def test_both_watermelon_files_give_one_result(assessed, files):
    (utf8,), (gbk,) = (assessed(*files(name)) for name in ("watermelon_3_utf8.csv", "西瓜数据集3.0_gbk.csv"))
    np.testing.assert_array_equal(utf8.prediction.scores, gbk.prediction.scores)


def test_emotions_hamming_loss(figures, files):
    data = [*files("emotions-train.arff", "emotions-test.arff"), "dataset.target=-6:"]
    assert figures("hamming_loss", *data, "classifier.k=10") == [pytest.approx(0.208, abs=5e-4)]


def test_sms_bernoulli(figures, files):
    data = [*files("SMSSpamCollection"), "dataset.target=0", "preprocess=tfidf"]
    found = figures("accuracy", *data, "classifier=naive_bayes", "classifier.density=bernoulli")
    assert found == [pytest.approx(0.976, abs=0.005)]


def test_japanese_vowels(assessed, files):
    data = files("JapaneseVowels_TRAIN.ts", "JapaneseVowels_TEST.ts")
    dtw, hmm = right(assessed(*data, "classifier=knn,hmm", "classifier.distance=dtw", "classifier.k=1"))
    assert dtw == 351
    assert hmm / 370 == pytest.approx(0.98, abs=0.015)


def test_promoters_edit_distance(assessed, files):
    data = [*files("promoters.data"), "dataset.target=0", "splitter=loo"]
    assert right(assessed(*data, "classifier.distance=edit", "classifier.k=1", "classifier.ties=first")) == [
        90
    ]


def test_mutag_subtree_counts(figures, files):
    found = figures(
        "accuracy", *files("MUTAG"), "classifier=svm", "classifier.kernel=linear", "splitter.folds=10"
    )
    assert found == [pytest.approx(0.84, abs=0.04)]


def test_ridge_on_diabetes_and_kmeans_on_wine(figures):
    assert figures("rmse", "dataset=diabetes", "regressor=ridge") == [pytest.approx(54.5, abs=0.6)]
    assert figures("adjusted_rand", "dataset=wine", "clusterer=kmeans") == [pytest.approx(0.90, abs=0.02)]


@pytest.mark.parametrize(
    ("path", "target"), [("optdigits.tes", "64"), ("german.data", "20"), ("titanic.csv", "Survived")]
)
def test_every_classifier_runs_on_real_data(assessed, files, path, target):
    split = ["splitter=holdout", "splitter.train_share=0.4", "cost.reject=0.3", "calibration.folds=2"]
    every = "classifier=glob(*,exclude=[hmm,grammar,sequential,majority])"
    found = assessed(*files(path), f"dataset.target={target}", every, *split)
    assert len(found) == 18
    for one in found:
        assert measured(one, "roc_auc") > 0.52
