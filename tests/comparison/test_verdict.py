import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import prexp
from prexp.comparison import significance
from prexp.comparison.verdict import compare_methods
from prexp.runner.summarising import verdict_on
from prexp.store.outputs import jobs_in

SIMULATION = Path(__file__).parents[2] / "benchmarks" / "false_winners.py"


@pytest.fixture
def judged(study):
    def judge(*overrides):
        frame = prexp.sweep([*overrides, "tracking=none", "workers=1"])
        jobs = jobs_in(Path(frame.attrs["folder"]))
        return verdict_on(jobs), {
            job.record.name: pd.read_parquet(job.folder / "predictions.parquet") for job in jobs
        }

    return judge


def test_folds_get_the_corrected_t_test_with_holms_adjustment(judged):
    verdict, predictions = judged("dataset=wine", "classifier=qda,tree,majority", "splitter.repeats=2")
    folds = {
        name: (one["truth"] == one["decision"]).groupby(one["split"]).mean()
        for name, one in predictions.items()
    }
    best, second, last = verdict.rankings[0].standings
    gaps = [folds["qda"] - folds[name] for name in ("tree", "majority")]
    p = [2 * stats.t.sf(gap.mean() / np.sqrt((1 / 10 + 1 / 4) * gap.var()), 9) for gap in gaps]
    assert best.record.name == "qda"
    assert [second.p, last.p] == pytest.approx([p[0], 2 * p[1]])
    assert second.behind == pytest.approx(
        stats.t.interval(0.95, 9, gaps[0].mean(), np.sqrt(0.35 * gaps[0].var()))
    )
    assert verdict.sentences[0].startswith("qda wins" if p[0] < 0.05 else "No clear winner")
    assert "optimistic" in verdict.sentences[-1]


def test_one_holdout_gets_mcnemars_test_and_wilsons_interval(judged):
    verdict, predictions = judged("dataset=breast_cancer", "classifier=logistic,tree", "splitter=holdout")
    ours, theirs = (one["truth"] == one["decision"] for one in predictions.values())
    best, other = verdict.rankings[0].standings
    assert other.p == pytest.approx(stats.binomtest((ours & ~theirs).sum(), (ours != theirs).sum()).pvalue)
    assert best.interval == pytest.approx(
        stats.binomtest(ours.sum(), len(ours)).proportion_ci(method="wilson")
    )
    assert "McNemar" in verdict.sentences[0]


def test_one_holdout_with_groups_gets_a_test_over_groups(judged, saved):
    random, who = np.random.default_rng(0), np.repeat(np.arange(30), 6)
    data = saved({"who": who, "x": random.normal(who % 2, 0.6), "y": who % 2})
    verdict, predictions = judged(*data, "dataset.group=who", "classifier=lda,majority", "splitter=holdout")
    means = [one.groupby("group")["loss"].mean() for one in predictions.values()]
    assert verdict.rankings[0].standings[1].p == pytest.approx(stats.ttest_rel(*means).pvalue)
    assert "over groups" in verdict.sentences[0]


def test_jobs_under_other_costs_or_on_other_splits_are_not_compared(judged):
    verdict, _ = judged("cost.reject=0.1,0.4")
    assert [len(ranking.standings) for ranking in verdict.rankings] == [1, 1]
    assert "different costs" in verdict.sentences[0]
    verdict, _ = judged("seed=0,1")
    assert [one.p for one in verdict.rankings[0].standings] == [None, None]
    assert "different splits" in verdict.sentences[0]


def test_several_data_sets_get_ranks_and_a_diagram(judged, study):
    verdict, _ = judged("dataset=iris,wine,breast_cancer", "classifier=lda,majority,nearest_mean")
    assert verdict.ranks.names[-1] == "majority" and verdict.ranks.mean_ranks[-1] == 3
    assert "Friedman" in verdict.sentences[0] and "costs" not in " ".join(verdict.sentences)
    assert list(study.glob("outputs/*/critical_difference.png"))


def test_the_critical_difference_is_that_of_demsars_table():
    losses = np.random.default_rng(0).normal([0, 1, 2, 3], 0.1, (14, 4))
    (sentence,), ranks = compare_methods(list("abcd"), losses)
    assert ranks.critical_difference == pytest.approx(2.569 * np.sqrt(4 * 5 / (6 * 14)), abs=1e-3)
    assert "no clear winner: a ranks first, within Nemenyi's critical difference of b." in sentence
    (sentence,), _ = compare_methods(list("ab"), losses[:, 1::-1])
    assert sentence == f"Over 14 data sets, b wins (Wilcoxon's test, p = {2 / 2**14:.2g})."


def test_folds_that_agree_by_one_row_are_no_proof():
    assert significance.over_folds(np.full(5, 1 / 30), 0.25, step=1 / 30).p > 0.05
    assert significance.over_folds(np.full(5, 20 / 30), 0.25, step=1 / 30).p < 0.001
    assert significance.over_folds(np.zeros(5), 0.25, step=1 / 30).p == 1


@pytest.mark.parametrize("grouped", [False, True])
def test_equally_good_classifiers_seldom_get_a_winner(study, grouped):
    assert 0 < runpy.run_path(str(SIMULATION))["share_of_winners"](200, 2, grouped) <= 0.07
