"""Subgroups, groups as the unit, importance and the curves, against pandas, scikit-learn and closed forms."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numerics_support import randoms
from operations_support import latest_jobs, ok, refusal
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score

import prexp
from prexp.datasets.studies import example_table
from prexp.metrics.curves import Thresholds
from prexp.reports.plots.utility import cost_curve, net_benefit

QUIET = ["tracking=none", "workers=1"]
VISITS = ["dataset.group=patient", "classifier=logistic", "metric.positive=ill", *QUIET]


def test_subgroups_and_sites_have_the_figures_of_their_own_rows(study):
    visits = example_table("patients", 600)
    result = prexp.run(
        [*VISITS, "dataset.subgroups=[sex]", "splitter=column", "splitter.column=site"], data=visits
    )
    tested = result.predictions
    for name, key, column in [("subgroups", "subgroup", "sex"), ("splits", "split", "site")]:
        table = result.table(name).set_index(key)
        assert set(table.index) == set(visits[column]) and name in result.figures
        for level, own in tested.groupby(visits[column][tested.row].to_numpy()):
            row = table.loc[level]
            assert (row.rows, row.recall) == (
                len(own),
                recall_score(own.truth, own.decision, pos_label="ill"),
            )
            assert row.recall_low < row.recall < row.recall_high

    odds, ill = logit(tested.posterior_ill.to_numpy()), tested.truth == "ill"
    slope = LogisticRegression(C=np.inf, tol=1e-10).fit(odds[:, None], ill).coef_[0, 0]
    intercept = brentq(lambda shift: expit(odds + shift).sum() - ill.sum(), -5, 5)
    assert result.metrics["calibration_slope"] == pytest.approx(slope, abs=1e-5)
    assert result.metrics["calibration_intercept"] == pytest.approx(intercept, abs=1e-6)


def test_a_group_is_decided_once_from_the_mean_of_its_rows(command, study):
    visits = example_table("patients", 300)
    visits.to_csv("visits.csv", index=False)
    job = ["dataset=file", "dataset.path=visits.csv", *VISITS, "metric=minimal"]
    ok(command("-m", *job, "metric.unit=row,group"))
    by_row, by_group = latest_jobs(study)
    rows, groups = (pd.read_parquet(one.folder / "predictions.parquet") for one in (by_row, by_group))
    means = rows.groupby("group", observed=True).posterior_ill.mean()[groups.group].to_numpy()
    assert groups.posterior_ill.to_numpy() == pytest.approx(means) and len(groups) == 100
    assert by_group.record.metrics["accuracy"] == np.mean((means > 0.5) == (groups.truth == "ill"))

    ok(command("predict", by_group.folder, "visits.csv", "-o", "out.csv"))
    assert (pd.read_csv("out.csv").posterior_ill.groupby(visits.patient).nunique() == 1).all()
    visits.drop(columns="patient").to_csv("nameless.csv", index=False)
    assert "names the groups" in refusal(command("predict", by_group.folder, "nameless.csv"))
    visits.assign(diagnosis=visits.diagnosis.to_numpy()[::-1]).to_csv("visits.csv", index=False)
    assert "differ in the target" in refusal(command(*job, "metric.unit=group"))


@pytest.mark.parametrize("steps", [[], ["preprocess=pca", "preprocess.components=4"]])
def test_importance_is_of_the_users_columns_and_near_its_closed_form(study, steps):
    random = np.random.RandomState(0)
    x, noise = random.standard_normal((2, 3000))
    kind = random.choice(["low", "high"], 3000)
    frame = pd.DataFrame({"noise": noise, "kind": kind, "x": x, "y": 3 * x + 2 * (kind == "high")})
    job = ["regressor=least_squares", "metric.rank=mse", "metric.importance=true", *steps, *QUIET]
    table = prexp.run(job, data=frame).table("importance")
    assert table.index.tolist() == ["x", "kind", "noise"]
    assert table.importance.tolist() == pytest.approx([18, 2, 0], rel=0.06, abs=1e-6)  # twice each variance


def test_the_cost_curve_of_two_gaussians_is_their_bayes_risk():
    quantiles = norm.ppf((np.arange(200_000) + 0.5) / 200_000)
    scores = np.concatenate([quantiles[2::4] + 2, quantiles])
    ratios, costs = cost_curve(Thresholds.of(scores, np.arange(250_000) < 50_000))
    level = 1 + np.log(4 / ratios) / 2
    risks = (ratios * norm.cdf(level - 2) + 4 * norm.sf(level)) / np.minimum(ratios, 4)
    assert costs == pytest.approx(risks, abs=0.003)


@given(randoms)
def test_net_benefit_is_that_of_counting_at_each_risk(random):
    posteriors, is_positive = random.randint(11, size=40) / 10, random.rand(40) < 0.4
    shares = random.dirichlet([1] * 40)
    expected = [
        shares @ ((posteriors >= risk) * np.where(is_positive, 1, -risk / (1 - risk)))
        for risk in np.arange(100) / 100
    ]
    assert net_benefit(posteriors, is_positive, shares) == pytest.approx(expected)
