"""The splitters that follow a column of the data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numerics_support import randoms
from sklearn.model_selection import TimeSeriesSplit

from prexp.core.errors import UsageError
from prexp.runner.deploying import final_model
from prexp.splitters import Population
from prexp.splitters.time import RollingOrigin

ROWS = 180
TIME = ["dataset.time=day", "splitter=time", "splitter.folds=3"]
SITES = ["splitter=column", "splitter.column=site"]
NESTED = ["selection=nested", "+selection.grid.classifier.k=[1,3,5]"]


def visits(seed=0):
    """Three rows a day, in no order."""
    random = np.random.default_rng(seed)
    classes = random.integers(0, 2, ROWS)
    days = np.random.default_rng(0).permutation(ROWS) // 3
    return pd.DataFrame(
        {
            "day": np.datetime64("2024-01-01") + days,
            "site": np.array(["site 10", "site 2", "Site 1", "007"])[np.arange(ROWS) % 4],
            "x": random.normal(classes, 1),
            "y": np.array(["no", "yes"])[classes],
        }
    )


def by_time(times, groups=None, **keys):
    population = Population(np.arange(len(times)), np.zeros(len(times), int), groups, times=times)
    return RollingOrigin(**keys).splits(population, 0)


def all_levels(job):
    """Each split, and those that selection and calibration make of it."""
    task = job.task
    for outer in job.resampling.splits:
        yield outer
        calibration = job.resampling.splitter.inner(3, task.population(outer.train))
        for splitter in (job.recipes[0].splitter, calibration):
            inner = task.inner_splits(outer, splitter, True)
            assert inner
            yield from inner


@pytest.mark.parametrize(("gap", "window"), [(0, None), (4, None), (0, 10), (3, 7)])
@pytest.mark.parametrize("unit", [1, 0.1, np.timedelta64(1, "h")])
def test_distinct_times_give_the_splits_of_scikit_learn(gap, window, unit):
    steps = np.random.default_rng(0).permutation(103)
    times = steps * unit
    if isinstance(unit, np.timedelta64):
        times = np.datetime64("2024-01-01", "us") + times
        keys = {"gap": f"{gap}h", "window": window and window / 24}
    else:
        keys = {"gap": gap * unit, "window": window and window * unit}
    expected = TimeSeriesSplit(4, gap=gap, max_train_size=window).split(steps)
    for split, (train, test) in zip(by_time(times, folds=4, **keys), expected, strict=True):
        assert (sorted(steps[split.train]), sorted(steps[split.test])) == (list(train), list(test))


@given(random=randoms)
def test_equal_times_stay_together_however_uneven_they_are(random):
    times = np.repeat(np.arange(6.0), 2 + random.geometric(random.uniform(0.02, 1, 6)))
    splits = by_time(times, folds=random.randint(1, 6))
    for split in splits:
        assert list(split.train) == list(np.flatnonzero(times < times[split.test].min()))
    tested = np.concatenate([split.test for split in splits])
    assert list(tested) == list(np.flatnonzero(times >= times[tested[0]]))


def test_every_level_looks_backwards_and_keeps_groups_apart(planned, saved):
    frame = visits()
    frame.insert(0, "patient", (frame.day.dt.day_of_year + np.arange(ROWS) % 3 * 2) // 4)
    frame.loc[::7, "y"] = None
    settings = ["dataset.group=patient", "splitter.gap=2", "splitter.window=30", "splitter.train_share=0.9"]
    grid = ["selection=nested", "+selection.grid.classifier.k=[1,2]"]
    (job,) = planned(*saved(frame), *TIME, *settings, *grid, "supervision.hidden=0.1").jobs
    assert all(len(split.unlabelled) for split in job.resampling.splits)
    for split in all_levels(job):
        seen, test = frame.iloc[np.r_[split.train, split.unlabelled]], frame.iloc[split.test]
        assert (test.day.min() - seen.day.max()).days > 2
        assert (test.day.min() - seen.day.min()).days <= 32
        assert not set(seen.patient) & set(test.patient)
    last = job.resampling.splits[-1]
    inner = job.task.inner_splits(last, job.resampling.splitter.inner(3, None), True)
    assert frame.day[inner[0].test].max() == frame.day[last.train].max()


def test_later_rows_and_the_order_of_the_file_change_no_prediction(assessed, saved):
    def scores(frame):
        settings = [*TIME, *NESTED, "calibration=sigmoid", "supervision.hidden=0.1"]
        (one,) = assessed(*saved(frame), *settings)
        return pd.Series(one.prediction.scores[:, 1], frame.index[one.prediction.rows]).sort_index()

    frame = visits()
    is_later = frame.day > "2024-02-05"  # within the second fold
    before, after = scores(frame), scores(frame.mask(is_later, visits(seed=1)))
    earlier = before.index[~is_later[before.index]]
    assert len(earlier) > 45 and before[earlier].equals(after[earlier]) and not before.equals(after)
    pd.testing.assert_series_equal(before, scores(frame[::-1]), rtol=0, atol=1e-12)


def test_a_share_and_the_final_model_take_the_latest_rows(planned, saved):
    frame = visits()
    share, window = (
        planned(*saved(frame), *TIME, key).jobs[0]
        for key in ("splitter.train_share=0.2", "splitter.window=1w")
    )
    assert set(frame.day.dt.day[share.resampling.splits[0].train]) == {13, 14, 15}
    assert share.resampling.facts.test_to_train == pytest.approx(45 / 18)
    assert share.resampling.facts.names[0] == "2024-01-16 to 2024-01-30"
    assert final_model(window).about[0].startswith("Fitted on the latest 21 rows")


def test_each_site_is_tested_under_its_name_and_kept_apart_at_every_level(planned, saved):
    frame = visits().drop(columns="day")
    frame.insert(0, "patient", np.where(np.arange(ROWS) < 12, 0, np.arange(ROWS)))  # one is at every site
    frame.loc[20:40, "y"] = None
    (job,) = planned(*saved(frame), *SITES, *NESTED, "dataset.group=patient").jobs
    assert job.resampling.facts.names == ["007", "Site 1", "site 2", "site 10"]
    for name, split in zip(job.resampling.facts.names, job.resampling.splits, strict=True):
        assert list(split.test) == list(frame.index[(frame.site == name) & frame.y.notna()])
    for split in all_levels(job):
        seen, test = frame.iloc[np.r_[split.train, split.unlabelled]], frame.iloc[split.test]
        assert not set(seen.site) & set(test.site) and not set(seen.patient) & set(test.patient)
    assert [column.name for column in job.task.dataset.columns if column.is_input] == ["x"]


def test_inner_splits_deal_many_sites_to_folds_and_the_rows_of_a_single_one(planned, saved):
    for sites in (2, 12):
        frame = visits().assign(site=np.arange(ROWS) % sites)
        (job,) = planned(*saved(frame), *SITES, *NESTED, "selection.splitter.folds=4").jobs
        inner = job.task.inner_splits(job.resampling.splits[0], job.recipes[0].splitter, True)
        assert len(inner) == 4
        assert all(set(frame.site[one.train]).isdisjoint(frame.site[one.test]) for one in inner) == (
            sites > 2
        )


def test_a_sweep_over_splitters_says_what_each_ignores(planned, saved):
    sweep = ["splitter=kfold,time,column", "splitter.column=site", "dataset.time=day"]
    kfold, time, column = (" ".join(one.alerts) for one in planned(*saved(visits()), *sweep).records)
    assert "does not follow dataset.time" in kfold and "does not follow" not in time
    assert "'site' is an input here" in kfold and "is an input here" not in column


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["splitter=time"], "Name it in dataset.time"),
        ([*TIME, "splitter.folds=60"], "needs 61 different times, and dataset.time has 60 values"),
        ([*TIME, "splitter.gap=15"], "too few rows to train on.* smaller splitter.gap"),
        ([*TIME, "splitter.gap=3m"], "splitter.gap.*may have a unit"),
        ([*TIME, "splitter.window=0"], "holds no rows"),
        ([*TIME, "dataset.time=x", "splitter.gap=12h"], "is for dates"),
        ([*TIME, "dataset.group=site"], "unset dataset.group"),
        ([*TIME, "dataset.target=late"], "only one class"),
        ([*TIME, *NESTED, "selection.splitter=kfold"], "splitter=time rules out"),
        ([*TIME, *NESTED, "splitter.window=5", "splitter.gap=5"], "too short to be split again"),
        (["splitter=column"], "splitter.column"),
        ([*SITES, "splitter.column=flat"], "every row has the value '1'"),
        ([*SITES, "splitter.column=y"], "which is the target"),
        ([*SITES, "dataset.group=flat"], "at least 2 groups"),
        ([*SITES, "dataset.group=late"], "without the groups that '007' has"),
    ],
)
def test_a_design_that_cannot_work_is_refused(planned, saved, settings, message):
    frame = visits()
    frame.insert(0, "late", frame.day > "2024-02-01")
    frame.insert(0, "flat", 1)
    with pytest.raises(UsageError, match=message):
        planned(*saved(frame), *settings)
