import numpy as np
import pytest
from data_support import read, table

from prexp.core.dataset import Dataset, Inputs
from prexp.core.split import Split
from prexp.datasets import shared_rows_alert

X = np.random.default_rng(0).normal(size=60).round(4)
CODES = np.arange(60) % 3


@pytest.mark.parametrize("copy", [CODES * 10 + 5, np.array(["low", "mid", "high"])[CODES]])
def test_a_copy_of_the_classes(tmp_path, copy):
    (alert,) = read(table(tmp_path / "data.csv", x=X, near=CODES + X / 10, leak=copy, y=CODES)).alerts
    assert "'leak' copies the target" in alert


def test_a_copy_of_the_values_in_other_units(tmp_path):
    (alert,) = read(
        table(tmp_path / "data.csv", near=X + X[::-1] / 5, leak=32 + 1.8 * X, y=X), "values"
    ).alerts
    assert "'leak' copies the target" in alert


def test_a_subject_column_until_it_is_the_group(tmp_path):
    path = table(tmp_path / "data.csv", patient=np.arange(60) // 5, x=X, y=CODES)
    assert "dataset.group=patient" in read(path).alerts[0]
    assert read(path, group="patient").alerts == ()


def test_a_subject_inside_a_name(tmp_path):
    path = table(
        tmp_path / "data.csv", name=[f"rec_S{row // 6:02}_{row % 6}" for row in range(60)], x=X, y=CODES
    )
    assert "10 values" in read(path).alerts[0]
    assert read(path, group="name", group_pattern=r"S\d+").groups.tolist() == [row // 6 for row in range(60)]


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
    dataset = Dataset("data", Inputs(numbers, categories, texts), CODES)
    assert shared_rows_alert(dataset, splits).startswith(f"{shared} of 60 test rows")


def test_twins_on_one_side_raise_no_alert():
    dataset, rows = Dataset("data", Inputs.of(60, np.repeat(X[:30], 2)[:, None]), CODES), np.arange(60)
    assert shared_rows_alert(dataset, [Split(0, rows[:20], rows, True)]) is None
    assert shared_rows_alert(dataset, [Split(0, rows, rows)]) is None
    assert shared_rows_alert(dataset, [Split(0, rows[::2], rows, True)]).startswith("30 of 30")
