from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import skops.io
from data_support import loaded, shipped

from prexp.datasets import Profile, inputs_from_frame


def people(rows, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": random.uniform(18, 80, rows),
            "change": random.normal(size=rows),
            "wealth": random.lognormal(8, 2, rows),
            "refund": random.exponential(50, rows) * (random.random(rows) < 0.2),
            "rare": np.where(random.random(rows) < 0.8, np.nan, random.normal(size=rows)),
            "town": [f"town {code}" for code in random.zipf(1.6, rows)],
            "day": pd.Timestamp(2020 + seed, 1, 1) + pd.to_timedelta(random.integers(0, 90, rows), "D"),
            "y": random.integers(0, 2, rows),
        }
    )


@pytest.fixture(scope="module")
def alerts():
    dataset = loaded(people(500, 0))
    stored = skops.io.dumps(Profile.of(dataset.inputs, dataset.columns))
    profile = skops.io.loads(stored, trusted=[Profile])
    return lambda frame: profile.alerts(inputs_from_frame(frame, dataset.columns, None))


@pytest.mark.parametrize("rows", [1, 2, 5, 20, 2000])
def test_rows_like_the_training_rows_pass(alerts, rows):
    assert [alert for seed in range(1, 21) for alert in alerts(people(rows, seed))] == []


@pytest.mark.parametrize("name", ["age", "change", "wealth", "refund"])
@pytest.mark.parametrize(("factor", "words"), [(100, "larger"), (0.01, "smaller"), (np.nan, "only gaps")])
def test_a_number_in_another_unit_or_missing(alerts, name, factor, words):
    frame = people(200, 1)
    (alert,) = alerts(frame.assign(**{name: frame[name] * factor}))
    assert f"column '{name}'" in alert and words in alert


def test_shifts_and_unseen_categories(alerts):
    frame = people(30, 1)
    (alert,) = alerts(frame.assign(change=frame.change + 10, age=frame.age - 150))
    assert "columns 'age', 'change'" in alert and "far outside" in alert
    assert "never seen" in alerts(frame.assign(town=["town 1"] * 5 + ["elsewhere"] * 25))[0]
    assert "only gaps" in alerts(frame.assign(town=None))[0]


@pytest.mark.parametrize("age", [4500, 0.45])
def test_one_absurd_row(alerts, age):
    assert "'age'" in alerts(people(1, 1).assign(age=age))[0]


def test_the_profile_holds_no_rows():
    small, large = (loaded(people(rows, 0).drop(columns="town")) for rows in (100, 10_000))
    sizes = [len(skops.io.dumps(Profile.of(data.inputs, data.columns))) for data in (small, large)]
    assert sizes[1] < 1.05 * sizes[0]


@pytest.mark.parametrize("name", ["sequences", "sentences", "digits"])
def test_other_kinds_of_input(name):
    dataset = shipped(name)
    profile = Profile.of(dataset.inputs.take(np.arange(len(dataset) - 20)), dataset.columns)
    new = dataset.inputs.take(np.arange(len(dataset) - 20, len(dataset)))
    assert profile.alerts(new) == []
    assert bool(profile.alerts(replace(new, numbers=new.numbers / 255))) == (name == "digits")
