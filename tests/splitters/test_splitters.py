import numpy as np
import pytest
from hypothesis import given
from numerics_support import randoms
from pydantic import TypeAdapter
from sklearn import model_selection

from prexp.core import schema
from prexp.core.errors import UsageError
from prexp.splitters import Population, splitter_of, with_unlabelled

RESAMPLING = [
    {"method": "kfold", "folds": 3, "repeats": 2},
    {"method": "kfold", "folds": 3, "shuffle": False},
    {"method": "kfold", "folds": 3, "stratify": False},
    {"method": "holdout"},
    {"method": "subsample", "repeats": 2},
    {"method": "bootstrap", "repeats": 2},
    {"method": "loo"},
]
SPLITTER = TypeAdapter(schema.SplitterConfig)


def splits_of(strata, groups=None, rows=None, test_start=None, seed=3, **config):
    rows = np.arange(len(strata)) if rows is None else rows
    return splitter_of(SPLITTER.validate_python(config), "splitter", None).splits(
        Population(rows, strata, groups, test_start), seed
    )


def some_strata(random, rows):
    if random.rand() < 0.3:
        return (random.rand(rows, 3) < [0.5, 0.1, 0]).astype(int)
    return random.choice(4, rows, p=[0.6, 0.3, 0.07, 0.03])


@pytest.mark.parametrize("config", RESAMPLING, ids=str)
@given(random=randoms)
def test_no_row_or_group_is_on_both_sides_at_either_level(config, random):
    strata = some_strata(random, 60)
    groups = random.permutation(60) % 20 if random.rand() < 0.5 else None
    units = np.arange(60) if groups is None else groups
    sample = splits_of(strata, groups, method="bootstrap", repeats=1, seed=random.randint(99))[0].train
    for rows in (np.flatnonzero(random.rand(60) < 0.8), sample):
        for split in splits_of(strata, groups, rows, **config):
            assert len(split.test) > 0
            assert split.train_size == len(split.train) > 0
            assert not set(units[split.train]) & set(units[split.test])
            assert set(split.train) | set(split.test) == set(rows)


@given(randoms)
def test_each_repeat_tests_every_row_once(random):
    rows = random.randint(6, 50)
    groups = random.randint(0, rows, rows) if random.rand() < 0.5 else None
    folds = random.randint(2, 1 + (rows if groups is None else len(set(groups))))
    splits = splits_of(some_strata(random, rows), groups, method="kfold", folds=folds, repeats=2)
    assert len({split.seed for split in splits}) == 2 * folds
    for repeat in (splits[:folds], splits[folds:]):
        assert sorted(np.concatenate([split.test for split in repeat])) == list(range(rows))


@given(randoms)
def test_folds_share_out_each_class_also_one_rarer_than_the_folds(random):
    strata = random.permutation(np.repeat(np.arange(4), [*random.randint(1, 40, 2), 2, 9]))
    splits = splits_of(strata, method="kfold")
    counts = np.array([np.bincount(strata[split.test], minlength=4) for split in splits])
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


@given(randoms)
def test_a_holdout_with_a_one_row_class_keeps_proportions(random):
    sizes = random.permutation([1, *random.randint(2, 30, 3)])
    strata = np.repeat(np.arange(4), sizes)
    (split,) = splits_of(strata, method="holdout")
    assert len(split.test) == np.ceil(0.3 * len(strata))
    assert np.abs(np.bincount(strata[split.test], minlength=4) - 0.3 * sizes).max() < 2
    assert set(strata[split.train]) >= set(np.flatnonzero(sizes > 1))


@given(randoms)
def test_grouped_splits_keep_class_proportions(random):
    groups = np.repeat(np.arange(60), random.randint(2, 7, 60))
    strata = (groups % 4 == 0).astype(int)
    for config, share in (({"method": "kfold"}, 0.2), ({"method": "holdout"}, 0.3)):
        for split in splits_of(strata, groups, **config):
            assert np.abs(np.bincount(strata[split.test]) - share * np.bincount(strata)).max() <= 6


@given(randoms)
def test_folds_share_out_each_label(random):
    labels = (random.rand(200, 5) < [0.5, 0.3, 0.1, 0.05, 0.03]).astype(int)
    splits = splits_of(labels, method="kfold")
    counts = np.array([labels[split.test].sum(axis=0) for split in splits])
    assert np.ptp(counts[:, -1]) <= 2
    assert (np.abs(counts - counts.mean(axis=0)) <= 1.5 + 0.1 * counts.mean(axis=0)).all()
    assert all(abs(len(split.test) - 40) <= 4 for split in splits)


@pytest.mark.parametrize(
    ("config", "peer"),
    [
        ({"method": "kfold"}, model_selection.StratifiedKFold(shuffle=True, random_state=3)),
        ({"method": "kfold", "shuffle": False}, model_selection.StratifiedKFold()),
        (
            {"method": "kfold", "repeats": 2},
            model_selection.RepeatedStratifiedKFold(n_repeats=2, random_state=3),
        ),
        ({"method": "kfold", "stratify": False}, model_selection.KFold(shuffle=True, random_state=3)),
        ({"method": "kfold", "stratify": False, "shuffle": False}, model_selection.KFold()),
        ({"method": "holdout"}, model_selection.StratifiedShuffleSplit(1, test_size=0.3, random_state=3)),
        (
            {"method": "subsample", "test_size": 9, "stratify": False},
            model_selection.ShuffleSplit(test_size=9, random_state=3),
        ),
        ({"method": "loo"}, model_selection.LeaveOneOut()),
    ],
)
def test_same_splits_as_scikit_learn(config, peer):
    strata = np.random.RandomState(0).randint(0, 3, 53)
    ours = [(list(split.train), list(split.test)) for split in splits_of(strata, **config)]
    assert ours == [(sorted(train), sorted(test)) for train, test in peer.split(strata, strata)]


def test_a_bootstrap_sample_keeps_class_counts_and_leaves_out_one_row_in_e():
    strata = np.repeat([0, 1, 2], [700, 299, 1])
    splits = splits_of(strata, method="bootstrap")
    assert all(list(np.bincount(strata[split.train])) == [700, 299, 1] for split in splits)
    assert np.mean([len(split.test) for split in splits]) == pytest.approx(1000 / np.e, rel=0.02)


def test_splits_by_position():
    strata, groups = np.arange(10) % 2, np.arange(10) // 2
    assert list(splits_of(strata, method="holdout", shuffle=False)[0].test) == [7, 8, 9]
    assert list(splits_of(strata, groups, method="holdout", shuffle=False)[0].test) == [6, 7, 8, 9]
    assert list(splits_of(strata, groups, test_start=8, method="predefined")[0].train) == list(range(8))
    (whole,) = splits_of(strata, method="whole")
    assert list(whole.train) == list(whole.test) == list(range(10))


def test_smaller_shares_are_nested_and_keep_every_class():
    strata = np.repeat([0, 1, 2], [150, 45, 5])
    population = Population(np.arange(200), strata)
    split, larger = splits_of(strata, method="kfold")[0], set(range(200))
    for share in (1, 0.5, 0.1):
        cut = with_unlabelled(split, population, np.empty(0, int), share)
        assert len(cut.train) == 160 * share
        assert set(cut.train) < larger
        assert np.abs(np.bincount(strata[cut.train]) - share * np.array([120, 36, 4])).max() < 1.5
        larger = set(cut.train)


def test_hidden_and_spare_rows_stay_away_from_the_test_groups():
    strata, groups, spare = np.arange(60) // 10 % 2, np.arange(60) % 10, np.arange(50, 60)
    split = splits_of(strata, groups, np.arange(50), method="kfold")[0]
    cut = with_unlabelled(split, Population(np.arange(50), strata, groups), spare, hidden=0.75)
    assert (len(cut.train), len(cut.unlabelled)) == (10, 30 + 8)
    assert set(cut.train) | set(cut.unlabelled) == set(np.flatnonzero(~np.isin(groups, groups[split.test])))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "kfold", "folds": 11}, "folds=11 is more than the 10 rows"),
        ({"method": "kfold", "groups": np.arange(10) % 3}, "more than the 3 groups"),
        ({"method": "loo", "groups": np.zeros(10, int)}, "at least 2 groups"),
        ({"method": "holdout", "test_size": 10}, "leaves none of the 10 rows"),
        ({"method": "holdout", "test_size": 2.5}, "neither a share below 1 nor a whole number"),
        (
            {"method": "holdout", "shuffle": False, "groups": np.arange(10) % 2, "test_size": 6},
            "would take every group",
        ),
        ({"method": "subsample", "repeats": 10**6}, "past the limit"),
        ({"method": "predefined"}, "needs a test file"),
        ({"method": "predefined", "test_start": 7, "groups": np.arange(10) // 2}, "in both"),
    ],
)
def test_impossible_splits_are_refused(arguments, message):
    with pytest.raises(UsageError, match=message):
        splits_of(np.arange(10) % 2, **arguments)


def test_an_unshuffled_holdout_of_interleaved_groups_tests_on_about_its_share():
    groups = np.random.RandomState(0).permutation(600) % 60
    (split,) = splits_of(np.arange(600) % 2, groups, method="holdout", shuffle=False)
    assert len(split.test) == 180
    assert groups[-1] in groups[split.test] and not set(groups[split.test]) & set(groups[split.train])
