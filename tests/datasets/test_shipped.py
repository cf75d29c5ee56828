import numpy as np
import pytest
from data_support import CONF, SHIPPED, option, shipped
from scipy.stats import norm
from sklearn import datasets
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC
from yaml import safe_load

from prexp.core import schema
from prexp.core.dataset import GAP
from prexp.core.errors import UsageError
from prexp.datasets import describe, has_several_targets, load


@pytest.mark.parametrize("name", SHIPPED)
def test_every_option_loads_the_same_each_time_and_raises_no_alert(name):
    dataset = shipped(name)
    assert len(dataset.inputs) == len(dataset) == describe(option(name)).rows
    assert dataset.digest == shipped(name).digest
    assert dataset.labelled.all() and not dataset.alerts
    assert has_several_targets(option(name)) == (dataset.targets.ndim == 2)
    assert "target" in [column.role for column in dataset.columns]


@pytest.mark.parametrize(("name", "model"), [("file", schema.FileData), ("openml", schema.OpenMLData)])
def test_the_yaml_lists_every_key_with_its_default(name, model):
    assert safe_load((CONF / f"{name}.yaml").read_text("utf-8")).keys() == model.model_fields.keys()
    given = {"path": "x"} if name == "file" else {"id": 1}
    assert option(name, **given) == model(source=name, **given)


def test_class_names_stay_with_their_rows_when_sorted():
    original, dataset = datasets.load_breast_cancer(), shipped("breast_cancer")
    assert dataset.classes == ("benign", "malignant")
    assert (
        np.array(dataset.classes)[dataset.targets].tolist() == original.target_names[original.target].tolist()
    )
    np.testing.assert_array_equal(dataset.inputs.numbers, original.data)
    assert shipped("digits").inputs.image_shape == (8, 8)


def test_a_task_that_does_not_fit_the_target():
    with pytest.raises(UsageError, match="regressor=ridge"):
        load(option("diabetes"), "classes")
    with pytest.raises(UsageError, match="regressor needs numbers"):
        load(option("iris"), "values")
    clustered = load(option("diabetes"), "reference")
    assert clustered.classes == () and (clustered.targets == GAP).all()
    assert clustered.inputs.numbers.shape == (442, 10)


def test_the_bayes_error_of_two_gaussians_follows_their_mahalanobis_distance():
    covariance, mean = np.array([[2, 0.8], [0.8, 1]]), np.array([1, 1.5])
    dataset = shipped("gaussians", means=[[0, 0], mean.tolist()], covariances=covariance.tolist(), rows=20000)
    distance = np.sqrt(mean @ np.linalg.solve(covariance, mean))
    assert 1 - dataset.true_posteriors().max(axis=1).mean() == pytest.approx(
        norm.cdf(-distance / 2), abs=0.001
    )
    np.testing.assert_allclose(np.cov(dataset.inputs.numbers[dataset.targets == 1].T), covariance, atol=0.08)


def test_true_posteriors_average_to_the_priors():
    dataset = shipped("gaussians", means=[[0], [1]], covariances=[[[1]], [[9]]], priors=[3, 1])
    np.testing.assert_allclose(dataset.true_posteriors().mean(axis=0), [0.75, 0.25], atol=0.003)


@pytest.mark.parametrize(
    "keys",
    [
        {"means": [[0], [1, 2]]},
        {"priors": [1]},
        {"covariances": [[1, 2], [2, 1]]},
        {"covariances": [[1], [0, 1]]},
    ],
)
def test_impossible_gaussians_name_their_key(keys):
    with pytest.raises(UsageError, match=f"dataset.{next(iter(keys))}"):
        shipped("gaussians", **keys)


def _features(inputs):
    if inputs.kind == "string":
        return CountVectorizer(analyzer="char", ngram_range=(2, 4)).fit_transform(inputs.objects).toarray()
    if inputs.kind == "sequence":
        return [[part[:, 1].mean() for part in np.array_split(steps, 4)] for steps in inputs.objects]
    if inputs.kind == "graph":
        return [np.bincount(np.bincount(np.ravel(graph.edges)), minlength=6) for graph in inputs.objects]
    return inputs.numbers


@pytest.mark.parametrize("name", ["sentences", "shapes", "strings", "sequences", "trees", "graphs"])
def test_synthetic_sets_can_be_learnt_and_follow_their_seed(name):
    dataset = shipped(name)
    accuracy = cross_val_score(SVC(), _features(dataset.inputs), dataset.targets, cv=3).mean()
    assert accuracy > 1 / len(dataset.classes) + 0.2
    assert shipped(name, seed=1).digest != dataset.digest
