import re
import shlex

import numpy as np
import pandas as pd
import pytest
from data_support import file_config, loaded, read, table

from prexp.core.dataset import Dataset, Inputs
from prexp.core.split import Split
from prexp.datasets import describe, split_alerts

X = np.random.default_rng(0).normal(size=60).round(4)
CODES = np.arange(60) % 3
ROWS = np.arange(60)
DAYS = pd.date_range("2020-01-01", periods=60)


def folds(of_row):
    return [Split(0, np.flatnonzero(of_row == fold), ROWS, True) for fold in np.unique(of_row)]


def holdout(start):
    return [Split(0, ROWS[start:], ROWS[:start])]


@pytest.mark.parametrize("copy", [CODES * 10 + 5, np.array(["low", "mid", "high"])[CODES]])
def test_a_copy_of_the_classes(tmp_path, copy):
    (alert,) = read(table(tmp_path / "data.csv", x=X, near=CODES + X / 8, leak=copy, y=CODES)).alerts
    assert "'leak' copies the target" in alert


@pytest.mark.parametrize("copy", [32 + 1.8 * X, np.exp(-X)])
def test_a_copy_of_the_values_on_another_scale(tmp_path, copy):
    (alert,) = read(table(tmp_path / "data.csv", near=X + X[::-1] / 5, leak=copy, y=X), "values").alerts
    assert "'leak' copies the target" in alert


@pytest.mark.parametrize("rule", ["score", "amount", "signed", "gap", "code", "word"])
def test_a_column_that_alone_gives_the_class(rule):
    random = np.random.default_rng(0)
    fraud = random.random(600) < 0.1
    code = 2 * random.integers(0, 4, 600) + fraud
    leak = {
        "score": fraud + random.normal(0, 0.01, 600),
        "amount": fraud * random.exponential(80, 600),
        "signed": fraud * random.normal(0, 80, 600),
        "gap": np.where(fraud, random.normal(size=600), np.nan),
        "code": code,
        "word": np.array(list("abcdefgh"))[code],
    }[rule]
    frame = pd.DataFrame({"x": random.normal(size=600), "other": 1, "leak": leak, "y": fraud})
    (alert,) = loaded(frame, drop="other").alerts
    assert "'leak' alone gives the class of 100.0%" in alert and "dataset.drop=[other,leak]" in alert


def test_strong_features_and_luck_are_no_leak():
    random = np.random.default_rng(0)
    poisonous = random.random(4000) < 0.5
    smells = poisonous & (random.random(4000) < 0.97)
    odour = np.where(smells, random.choice(["foul", "fishy"], 4000), random.choice(["none", "anise"], 4000))
    size = 4 * poisonous + random.normal(size=4000)
    assert loaded(pd.DataFrame({"odour": odour, "size": size, "y": poisonous})).alerts == ()
    assert loaded((random.normal(size=(14, 20_000)), np.arange(14) % 2)).alerts == ()


@pytest.mark.parametrize("name", ["old score (%), v2", "it's $5", "得分", "1.50"])
def test_the_advice_on_a_leak_can_be_pasted(command, tmp_path, name):
    pd.DataFrame({"x": X, name: CODES + X / 100, "y": CODES}).to_csv(tmp_path / "data.csv", index=False)
    (alert,) = read(tmp_path / "data.csv", header=True).alerts
    advice = shlex.split(re.search(r"with (.*)\.$", alert)[1])
    shown = command("inspect", str(tmp_path / "data.csv"), "dataset.header=true", *advice)
    assert "(dropped)" in shown.stdout and "alone gives" not in shown.stdout


@pytest.fixture
def visits(tmp_path):
    return table(tmp_path / "data.csv", patient=ROWS // 5, fold=ROWS % 5, x=X, y=CODES)


def test_subjects_count_only_where_they_cross_the_splits(visits):
    (alert,) = split_alerts(read(visits), folds(ROWS % 5))
    assert "60 of 60 test rows" in alert and "dataset.group=patient." in alert
    assert split_alerts(read(visits), holdout(40)) == []
    assert "3 of 23 test rows" in split_alerts(read(visits, drop="patient"), holdout(37))[0]
    assert len(split_alerts(read(visits), folds(ROWS))) == 1
    assert split_alerts(read(visits), [Split(0, ROWS, ROWS)]) == []


def test_subjects_that_cross_despite_another_group(visits):
    dataset = read(visits, group="fold")
    (alert,) = split_alerts(dataset, folds(dataset.groups))
    assert "dataset.group=patient dataset.drop=[fold]" in alert
    cured = read(visits, group="patient", drop="fold")
    assert split_alerts(cured, folds(cured.groups % 3)) == []
    found = [describe(file_config(visits, group=group)).alerts for group in (None, "fold", "patient")]
    assert list(map(len, found)) == [1, 1, 0]


def test_subjects_in_both_files(visits, tmp_path):
    for patients, alerts in ((["03", "04", "99"], 1), (["97", "98", "99"], 0)):
        test = table(tmp_path / "test.csv", patient=patients, fold=[0, 1, 2], x=[7, 8, 9], y=[0, 1, 2])
        found = split_alerts(read(visits, test_path=test), [Split(0, np.arange(60, 63), ROWS)])
        assert ["one of the two files" in alert for alert in found] == [True] * alerts


def test_a_subject_inside_a_name(tmp_path):
    path = table(tmp_path / "data.csv", name=[f"rec_S{row // 6:02}_{row % 6}" for row in ROWS], x=X, y=CODES)
    (alert,) = split_alerts(read(path), folds(ROWS % 5))
    assert "10 values" in alert and "dataset.group_pattern='(.+)[_-]'" in alert
    assert read(path, group="name", group_pattern="(.+)[_-]").groups.tolist() == (ROWS // 6).tolist()


def test_a_class_that_a_training_part_lacks():
    dataset = loaded((X, np.repeat(list("pqrs"), [20, 20, 10, 10])))
    (alert,) = split_alerts(dataset, holdout(45))
    assert "class 's' has test rows but no training row" in alert and "splitter.shuffle=true" in alert
    assert (
        "'r', 's' have test rows but no training row in 2 of 6" in split_alerts(dataset, folds(ROWS // 10))[0]
    )
    assert split_alerts(dataset, folds(ROWS % 5)) == []
    (alert,) = split_alerts(loaded((X, ["lone", *["p", "q"] * 29, "p"])), folds(ROWS))
    assert "'lone'" in alert and "at least two rows" in alert


def test_dated_rows_among_the_training_rows():
    frame = pd.DataFrame({"day": DAYS, "x": X, "y": CODES})
    for splits in (folds(ROWS % 5), folds(ROWS), folds(ROWS // 2 % 2)[:1]):
        (alert,) = split_alerts(loaded(frame), splits)
        assert "use splitter=time dataset.time=day" in alert
    assert len(split_alerts(loaded(frame.sample(frac=1, random_state=0)), holdout(40))) == 1
    assert split_alerts(loaded(frame.assign(joined=DAYS[ROWS * 7 % 60]), target="y"), holdout(40)) == []
    assert split_alerts(loaded(frame.rename(columns={"day": "birth_date"})), folds(ROWS % 5)) == []


def test_rows_that_are_alike_by_chance_are_no_copies():
    inputs = (ROWS % 4).astype(float)
    assert split_alerts(loaded((inputs, CODES)), folds(ROWS % 5)) == []


@pytest.mark.parametrize("seed", range(8))
def test_shared_rows_are_counted_as_a_plain_search_counts_them(seed):
    random, rows = np.random.default_rng(seed), np.arange(60)
    numbers, categories = (
        random.integers(0, 3, (60, 2)).astype(float),
        random.integers(-1, 2, (60, 1), np.int32),
    )
    texts = random.choice(["a", "b"], (60, 1)).astype(object)
    keys = [(*numbers[row], *categories[row], *texts[row]) for row in rows]
    tests = [np.sort(test) for test in np.array_split(random.permutation(rows), [2, 60][seed % 2])]
    splits = [
        Split(0, test, rows, True) if seed < 4 else Split(0, test, np.setdiff1d(rows, test)) for test in tests
    ]
    shared = sum(
        keys[row] in [keys[other] for other in split.train] for split in splits for row in split.test
    )
    dataset = Dataset("data", Inputs(numbers, categories, texts), numbers[:, 0].astype(int))
    assert split_alerts(dataset, splits)[0].startswith(f"{shared} of 60 test rows")


def test_twins_on_one_side_raise_no_alert():
    dataset, rows = (
        Dataset("data", Inputs.of(60, np.repeat(X[:30], 2)[:, None]), np.repeat(CODES[:30], 2)),
        np.arange(60),
    )
    assert split_alerts(dataset, [Split(0, rows[:20], rows, True)]) == []
    assert split_alerts(dataset, [Split(0, rows, rows)]) == []
    assert split_alerts(dataset, [Split(0, rows[::2], rows, True)])[0].startswith("30 of 30")
