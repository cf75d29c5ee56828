import re
import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numerics_support import randoms
from scipy import stats

import prexp
from prexp.comparison import significance
from prexp.comparison.across import compare_methods
from prexp.comparison.evidence import evidence_of
from prexp.comparison.rankings import metric_of
from prexp.comparison.significance import Estimate, stepped_down
from prexp.runner.summarising import comparable, verdict_on
from prexp.store.outputs import jobs_in
from prexp.store.predictions import read_predictions

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
(FORMAT_1,) = Path(__file__).parents[1].glob("store/format_1/outputs/2*")


@pytest.fixture
def swept(study):
    """The stored jobs of a sweep."""
    return lambda *overrides: jobs_in(
        Path(prexp.sweep([*overrides, "tracking=none", "workers=1"]).attrs["folder"])
    )


def predictions(job):
    return pd.read_parquet(job.folder / "predictions.parquet")


def reader(job):
    return lambda _, names: read_predictions(job.folder, names)


def right(job):
    rows = predictions(job)
    return rows.assign(right=(rows["truth"] == rows["decision"]).astype(int))


def blurred(saved, rows=240, **more):
    random, y = np.random.default_rng(0), np.arange(rows) % 2
    return [*saved({"a": random.normal(1.5 * y), "b": random.normal(y), **more, "y": y}), "dataset.target=y"]


def test_the_corrected_t_test_and_a_control_on_request(swept, command):
    jobs = swept(
        "dataset=wine", "classifier=qda,tree,majority", "splitter.repeats=2", "splitter.train_share=0.8"
    )
    qda, tree, majority = (right(job).groupby("split")["right"].mean() for job in jobs)
    errors = [np.sqrt((1 / 10 + 1 / 4 / 0.8) * (qda - other).var()) for other in (tree, majority)]
    gaps = [(qda - tree).mean(), (qda - majority).mean()]
    p = 2 * stats.t.sf(np.divide(gaps, errors), 9)
    _, second, last = verdict_on(jobs, test="corrected_t").rankings[0].standings
    assert [second.p, last.p] == pytest.approx([p[0], 2 * p[1]], rel=0.03)
    assert last.behind == pytest.approx(stats.t.interval(0.975, 9, gaps[1], errors[1]), rel=0.01)
    said = command("compare", "--control", "tree").stdout
    assert "Against tree, on accuracy: qda is significantly better; majority is significantly worse" in said
    assert "behind the control" in said and " wins" not in said
    assert "Did you mean 'tree'" in command("compare", "--control", "tre").stderr
    assert "corrected_t" in command("compare", "--test", "t").stderr


def test_a_holdout_can_be_tested_afterwards_in_any_metric(swept, saved, command):
    jobs = swept(
        *blurred(saved, 900),
        "classifier=logistic",
        "classifier.C=0.001,1",
        "preprocess=polynomial",
        "splitter=holdout",
        "metric=[f1]",
        "metric.rank=f1",
    )
    ours, theirs = (right(job) for job in jobs)
    best, other = verdict_on(comparable(jobs, "accuracy"), "accuracy").rankings[0].standings
    differences = ours["right"] - theirs["right"]
    lead, discordant = abs(differences.sum()), differences.abs().sum()
    # McNemar's test, without and with the correction for continuity.
    assert stats.chi2.sf(lead**2 / discordant, 1) < other.p < stats.chi2.sf((lead - 1) ** 2 / discordant, 1)
    hits = round(best.value * len(ours))
    assert best.interval == pytest.approx(stats.binomtest(hits, len(ours)).proportion_ci(method="wilson"))

    def placements(rows):
        positives, negatives = (rows["posterior_1"][rows["truth"] == label].to_numpy() for label in "10")
        ahead = (np.sign(positives[:, None] - negatives) + 1) / 2
        return np.array([ahead.mean(axis=1), ahead.mean(axis=0)])

    gaps = placements(ours) - placements(theirs)
    delong = np.sqrt(gaps.var(axis=1, ddof=1).sum() / gaps.shape[1])
    best, other = verdict_on(comparable(jobs, "roc_auc"), "roc_auc").rankings[0].standings
    assert best.value - other.value == pytest.approx(abs(gaps.mean()))
    assert other.least_shown == pytest.approx(1.96 * delong, rel=0.05)
    assert "Against C=1, on roc_auc" in command("compare", "--control", "C=1", "--metric", "roc_auc").stdout
    assert "several folds" in command("compare", "--test", "corrected_t").stderr


def test_groups_are_the_units(swept, saved):
    who = np.arange(240) % 40
    jobs = swept(*blurred(saved, who=who), "dataset.group=who", "classifier=lda,majority", "splitter=holdout")
    verdict = verdict_on(jobs)
    plain = stats.ttest_rel(*(right(job).groupby("group")["right"].mean() for job in jobs)).pvalue
    assert plain <= verdict.rankings[0].standings[1].p < 2 * plain
    assert "over groups" in " ".join(verdict.sentences)


@pytest.mark.parametrize(
    "overrides",
    [
        [
            "dataset.weight=w",
            "classifier=logistic",
            "cost.labels=[0,1]",
            "cost.matrix=[[0,1],[4,0]]",
            "cost.reject=0.4",
        ],
        ["dataset=tags", "dataset.rows=100", "splitter.folds=3"],
        ["dataset=diabetes", "regressor=ridge"],
    ],
)
def test_stored_predictions_tell_all_that_the_job_knew(swept, assessed, saved, overrides):
    if "dataset.weight=w" in overrides:
        overrides = [*blurred(saved, w=np.arange(240) % 7 + 0.5), *overrides]
    (job,), (assessment,) = swept(*overrides), assessed(*overrides)
    results = pd.read_csv(job.folder.parents[1] / "results.csv").iloc[0]
    for name in job.record.metrics.keys() - {"test_rows"}:
        metric = metric_of(job.record, name)
        assert results[f"{name}_low"] <= results[name] <= results[f"{name}_high"]
        if metric.influence:
            stored = evidence_of([job.record], metric, reader(job))
            assert stored.influence.values == pytest.approx(metric.influence(assessment).values), name


def test_format_1_gets_intervals_and_tests(study):
    jobs = jobs_in(shutil.copytree(FORMAT_1, study / "old"))
    for name in (None, "accuracy", "roc_auc", "mcc"):
        (ranking,) = verdict_on(comparable(jobs, name), name).rankings
        assert ranking.test.startswith("paired test over")
        assert all(one.interval[0] <= one.value <= one.interval[1] for one in ranking.standings)


def test_beating_a_rival_is_no_win_without_beating_the_baseline(swept, saved):
    a, b = np.random.default_rng(0).normal(size=(2, 40))
    jobs = swept(*saved({"a": a, "b": b, "y": np.arange(40) % 2}), "splitter=loo", "classifier=knn,majority")
    first, second, _ = verdict_on(jobs).sentences
    assert first.startswith("No job") and "beats the baseline" in first
    assert second.startswith("knn comes first") and " wins" not in second


def test_jobs_under_other_costs_or_on_other_splits_are_not_compared(swept):
    verdict = verdict_on(swept("cost.reject=0.1,0.4"))
    assert [len(ranking.standings) for ranking in verdict.rankings] == [1, 1]
    assert "different costs" in verdict.sentences[0]
    verdict = verdict_on(swept("splitter.folds=2,3"))
    assert [one.p for one in verdict.rankings[0].standings] == [None, None]
    assert "different splits" in verdict.sentences[0]


def test_seeds_pool_and_data_sets_give_one_verdict(swept, study, command):
    jobs = swept("dataset=iris,wine", "classifier=lda,majority", "seed=0,1", "metric=minimal")
    verdict = verdict_on(jobs)
    assert [[one.record.name for one in ranking.standings] for ranking in verdict.rankings] == [
        ["iris lda", "iris majority"],
        ["wine lda", "wine majority"],
    ]
    accuracies = [job.record.metrics["accuracy"] for job in jobs if job.record.name.startswith("wine lda")]
    assert verdict.rankings[1].standings[0].value == pytest.approx(np.mean(accuracies))
    assert verdict.sentences[0].startswith("Over 2 data sets") and " wins" not in " ".join(verdict.sentences)
    assert "lda is clearly the best on iris, wine" in " ".join(verdict.sentences)
    assert list(study.glob("outputs/*/critical_difference.png"))
    assert command("compare", "-o", "table.tex").returncode == 0
    row = rf"wine & \\textbf{{{np.mean(accuracies):.3f} \$\\pm\$ 0\.\d+}} & 0\.399 "
    assert re.search(row, (study / "table.tex").read_text())
    (alone,) = verdict_on(jobs[:4]).rankings
    assert alone.winner.record.name == "iris lda"


def test_after_friedmans_test_pairs_get_wilcoxons():
    losses = np.random.default_rng(0).normal([0, 1, 2, 3], 0.1, (14, 4))
    (sentence,), ranks = compare_methods(list("abcd"), losses)
    # Nemenyi's test could not part a from b, though a is ahead on all 14.
    assert sentence.startswith("Over 14 data sets, a wins (Friedman's") and ranks.alike_up_to == (0, 1, 2, 3)
    (sentence,), _ = compare_methods(list("ab"), losses[:, 1::-1])
    assert sentence == f"Over 14 data sets, b wins (Wilcoxon's test, p = {2 / 2**14:.2g})."
    losses[:, 1] = losses[:, 0] + 0.01 * (-1) ** np.arange(14)
    (sentence,), ranks = compare_methods(list("abcd"), losses)
    assert " wins" not in sentence and "c" not in sentence.partition("any of")[2].partition("(")[0]
    assert ranks.alike_up_to == (1, 1, 2, 3)
    (sentence,), _ = compare_methods(list("abcd"), losses, control="c")
    assert "are significantly better; d is significantly worse" in sentence
    # Seven of seven has p = 0.016, which six pairs make 0.094.
    assert "at least 8 data sets" in compare_methods(list("abcd"), losses[:7])[0][1]


@given(randoms)
def test_intervals_agree_with_p_and_no_job_is_ruled_out_above_one_that_is_not(random):
    gaps = np.sort(random.exponential(size=6).round(1))
    differences = [
        Estimate(gap, error, 30) for gap, error in zip(gaps, random.uniform(0.05, 0.6, 6), strict=True)
    ]
    up_the_table = stepped_down(differences, gaps)
    assert all(np.diff([one.p for one in up_the_table]) <= 0)
    p = np.array([one.p for one in differences])
    by_p = stepped_down(differences, -p)
    assert [one.p for one in by_p] == pytest.approx(significance.holm(p))
    for one in (*up_the_table, *by_p):
        assert (one.p < 0.05) == (one.interval[0] > 0)


def test_one_wild_prediction_does_not_hide_that_a_job_is_worse(swept, saved):
    x = np.append(np.linspace(0, 1, 59), 4)
    data = saved({"x": x, "y": x + np.random.default_rng(0).normal(0, 0.1, 60)})
    jobs = swept(*data, "regressor=least_squares", "preprocess=polynomial", "preprocess.degree=1,7")
    wild = verdict_on(jobs).rankings[0].standings[1]
    assert wild.value > 100 and wild.p < 0.01 and wild.behind[0] > 0


def test_folds_that_agree_by_one_row_are_no_proof():
    assert significance.over_folds(np.full(5, 1 / 30), 0.25, step=1 / 30).p > 0.05
    assert significance.over_folds(np.full(5, 20 / 30), 0.25, step=1 / 30).p < 0.001
    assert significance.over_folds(np.zeros(5), 0.25, step=1 / 30).p == 1


def test_equals_seldom_get_a_winner_and_unequals_often_do(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    simulation = runpy.run_path(str(BENCHMARKS / "verdicts.py"))
    cell, figures, random = simulation["Cell"], simulation["figures"], np.random.default_rng(0)
    equals = figures(cell("1-NN", 100, "grouped"), 200, random)
    assert 0 < equals["winners"] <= 0.08 and equals["covers models"] >= 0.92
    unequals = figures(cell("LDA", 200, "k-fold", best=0.9, second_best=0.8), 60, random)
    assert unequals["winners"] > max(0.5, 1.5 * unequals["corrected"])


def test_jobs_with_other_targets_are_not_rivals_and_calibration_cannot_rank(swept, saved, command):
    data = [*blurred(saved), "classifier=lda"]
    jobs = swept(*data, "decision=target", "decision.metric=recall", "decision.value=0.7,0.9")
    assert [ranking.beats_baseline for ranking in verdict_on(jobs).rankings] == [None, None]
    said = command("compare").stdout
    assert "different targets" in said and "recall (asked)" in said
    assert f"{jobs[1].record.metrics['recall']:.4f} (0.9)" in said
    assert "cannot rank" in command("compare", "--metric", "calibration_slope").stderr
    nested = ["selection=nested", "+selection.grid.classifier=[lda,qda]"]
    for asked in (["metric.rank=calibration_slope"], [*nested, "selection.metric=calibration_intercept"]):
        assert "cannot rank" in command(*data, *asked).stderr


def test_the_luck_of_a_fitted_threshold_counts_in_a_test(swept, saved):
    random, y = np.random.default_rng(0), (np.arange(1000) % 20 == 0).astype(int)
    data = saved({"x": random.normal(1.7 * y), "y": y})
    (job,) = swept(*data, "classifier=lda", "decision=target", "decision.metric=recall", "decision.value=0.9")
    given, fitted = (
        evidence_of([job.record], metric_of(job.record, "specificity"), reader(job), of_method)
        for of_method in (False, True)
    )
    # Greenhouse and Mantel's error of a specificity at a recall, for normal scores.
    cut = stats.norm.ppf(0.9)
    of_positives = stats.norm.pdf(1.7 - cut) / stats.norm.pdf(cut) * np.sqrt(0.9 * 0.1 / 50)
    assert np.linalg.norm(given.influence.values) < of_positives / 4
    assert np.linalg.norm(fitted.influence.values) == pytest.approx(of_positives, rel=0.5)
