"""supervision=gan. benchmarks/networks.py checks its figure on MNIST."""

from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from networks_support import skip_without
from operations_support import PEOPLE, UNTRACKED, latest_jobs, ok, write_people
from scipy.special import softmax

from prexp.core.errors import UsageError
from prexp.learners.gan import Gan

GAN = ["supervision=gan", "supervision.hidden=0.8", "splitter=holdout"]
SHORT = [*GAN, "supervision.steps=10"]


@pytest.fixture(autouse=True)
def _torch():
    skip_without("torch")


def test_its_loss_is_that_of_a_softmax_with_one_more_class_for_fakes():
    import torch

    from prexp.learners.gan_training import classifier_loss

    labelled, real, fake = logits = np.random.default_rng(0).normal(0, 3, (3, 5, 4))
    codes = np.array([0, 3, 1, 1, 2])
    is_fake = softmax(np.pad([real, fake], [(0, 0), (0, 0), (0, 1)]), axis=2)[:, :, -1]
    supervised = -np.log(softmax(labelled, axis=1)[np.arange(5), codes]).mean()
    expected = supervised - np.log([1 - is_fake[0], is_fake[1]]).mean()
    first, *others = torch.tensor(logits)
    assert classifier_loss(first, torch.tensor(codes), *others).item() == pytest.approx(expected)


def test_no_scaling_of_the_columns_changes_it():
    random = np.random.default_rng(0)
    X, y = random.integers(0, 17, (60, 5)) * 1.0, np.repeat([0, 1, -1], 20)
    X[:, 4] = 3
    scaled = X * 2.0 ** np.array([-30, 0, 3, 40, 1])
    plain, other = (Gan(20, [8], random_state=0).fit(rows, y).predict_proba(rows) for rows in (X, scaled))
    np.testing.assert_array_equal(plain, other)
    assert not np.array_equal(plain, Gan(20, [8], random_state=1).fit(X, y).predict_proba(X))


@pytest.mark.slow
def test_it_gains_from_unlabelled_digits_under_the_default_preprocessing(planned):
    few = ["supervision.hidden=0.96", "supervision.steps=1000", "classifier=mlp"]
    plan = planned("dataset=digits", "supervision=gan", "splitter=holdout", *few)
    (job,), predicted = plan.jobs, plan.predict([0], slice(0, None), 1).by_recipe
    gan, baseline = (job.rank(job.assess(predicted[recipe.key])).value for recipe in job.recipes)
    assert job.rank.name == "accuracy" and gan > baseline + 0.04


def test_each_key_takes_effect_and_a_sweep_changes_no_score(assessed):
    keys = ["supervision.steps=10,11", "supervision.layers=[8],[8,4]", "supervision.learning_rate=0.01,0.02"]
    together = assessed(*GAN, *keys)
    assert len({one.prediction.scores.tobytes() for one in together}) == 8
    (alone,) = assessed(
        *GAN, "supervision.steps=11", "supervision.layers=[8,4]", "supervision.learning_rate=0.02"
    )
    np.testing.assert_array_equal(alone.prediction.scores, together[-1].prediction.scores)


def test_the_classifier_is_the_baseline_and_all_baselines_share_one_gan(assessed, planned, monkeypatch):
    original, fits = Gan.fit, []
    monkeypatch.setattr(Gan, "fit", lambda *arguments: fits.append(1) or original(*arguments))
    sweep = [*SHORT, "classifier=lda,knn", "decision=map,bayes"]
    jobs = [one.job for one in assessed(*sweep)]
    assert len(fits) == 1
    assert [job.recipes[1].adapter.name for job in jobs[::2]] == ["LDA", "KNN"]
    (record,) = planned(*SHORT, "classifier=lda").records
    assert (record.name, "only supervised_accuracy" in " ".join(record.notes)) == ("iris gan", True)


@pytest.mark.parametrize(
    ("overrides", "own_keys"),
    [
        (SHORT, {"supervision.layers", "supervision.learning_rate"}),
        ([*SHORT, "supervision.layers=[8]"], {"supervision.learning_rate"}),
        (["supervision=label_spreading", *GAN[1:]], {"supervision.neighbours"}),
    ],
)
def test_it_and_its_baseline_are_each_tuned_on_their_own_keys(planned, overrides, own_keys):
    tuned = ["classifier=logistic", "selection=tuned", "selection.budget=3", "selection.splitter=holdout"]
    plan = planned(*overrides, *tuned)
    predicted = plan.predict([0], slice(0, None), 1).by_recipe
    own, baseline = (predicted[recipe.key].facts[0]["settings"] for recipe in plan.jobs[0].recipes)
    assert all(trial.keys() == own_keys for trial in own)
    assert [trial.keys() for trial in baseline] == [{"classifier.C"}] * 3
    tried = plan.jobs[0].recipes[0].tuning.recipe_at(0, own[1]).supervision
    assert {key: getattr(tried, key.partition(".")[2]) for key in own_keys} == own[1] != own[0]


def test_a_grid_of_the_classifier_selects_the_baseline_and_leaves_the_gan_as_it_is(assessed):
    (plain,) = assessed(*SHORT)
    (nested,) = assessed(*SHORT, "selection=nested", "+selection.grid.classifier.k=[1,3]")
    np.testing.assert_array_equal(nested.prediction.scores, plain.prediction.scores)
    assert [len(recipe.candidates) for recipe in nested.job.recipes] == [1, 2]


def test_its_keys_are_left_out_of_the_other_jobs_of_a_sweep(planned):
    assert len(planned("supervision=supervised,gan", "supervision.steps=5,6").jobs) == 3


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ([*GAN, "selection=nested", "+selection.grid.supervision.hidden=[0.1,0.3]"], "the same for all"),
        ([*GAN, "selection=tuned", "selection.space.supervision=[gan,supervised]"], "the same for all"),
        ([*GAN, "dataset=strings", "classifier.distance=edit"], "takes each string whole"),
        ([*GAN, "dataset=sine", "regressor=ridge"], "is for classification"),
        ([*GAN, "supervision.threshold=0.9"], "a key of supervision=self_training"),
        (["supervision=self_training", "supervision.neighbours=3"], "a key of supervision=label_spreading"),
        ([*GAN, "supervision.layers=[]"], "supervision.layers"),
        (["supervision=self_training", "supervision.steps=5"], "no such key"),
    ],
)
def test_a_setting_that_it_would_ignore_is_refused(planned, overrides, message):
    with pytest.raises(UsageError, match=message):
        planned(*overrides)


@pytest.mark.slow
def test_with_costs_and_tuning_it_reproduces_predicts_and_exports_without_pytorch(command, study):
    write_people(study)
    gan = ["supervision=gan", "supervision.hidden=0.3", "supervision.steps=10", "supervision.layers=[8]"]
    grid = ["selection=tuned", "selection.budget=2", "selection.splitter=holdout"]
    ok(command(*PEOPLE, *UNTRACKED, *gan, *grid, "cost.reject=0.3", "calibration.folds=2"))
    (job,) = latest_jobs(study)
    assert "supervised_accuracy" in job.record.metrics and "torch" in job.record.versions
    (report,) = study.glob("outputs/*/report.html")
    assert "learning_rate tuned" in report.read_text("utf-8")
    assert "identical" in ok(command("reproduce", job.folder))
    ok(command("predict", job.folder, "people.csv", "-o", "out.csv"))
    ok(command("export", job.folder, "-o", "model"))
    served = mlflow.pyfunc.load_model("model").predict(pd.read_csv("people.csv")).filter(regex="^p")
    assert served.size and served.to_numpy() == pytest.approx(
        pd.read_csv("out.csv")[served.columns].to_numpy()
    )
    assert "torch" not in Path("model/requirements.txt").read_text()
