"""Generated tables that look like real studies. No row is of a real payment or person."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.special import expit

from prexp.datasets.sheet import Sheet, column_of
from prexp.datasets.synthetic.neighbours import field, words

if TYPE_CHECKING:
    from pandas import DataFrame

Columns = dict[str, np.ndarray | list[str]]
Random = np.random.RandomState
_DAYS = 365


def _payments(rows: int, random: Random) -> Columns:
    """A year of card payments. About 3% are fraud, which moves online as the year goes on."""
    day = np.sort(random.randint(_DAYS, size=rows))
    amount = np.maximum(np.exp(random.normal(3.8, 1.1, rows)).round(2), 0.01)
    hour = np.round(random.normal(14, 5, rows)) % 24
    channel = random.choice(["shop", "online", "phone"], rows, p=[0.55, 0.38, 0.07])
    abroad = random.rand(rows) < 0.12
    card_age = np.ceil(random.exponential(30, rows))
    recent = random.poisson(1.5, rows)
    at_night, online = hour < 6, channel == "online"
    odds = -8.3 + 0.5 * np.log(amount) + 1.8 * abroad + 2.2 * at_night * online + 2.0 * (card_age <= 3)
    odds += (0.8 + 0.6 * day / _DAYS) * online + 0.35 * np.minimum(recent, 5) ** 1.5
    return {
        "payment_id": [f"P{number:07d}" for number in range(1, rows + 1)],
        "date": (np.datetime64("2025-01-01") + day).astype(str),
        "amount": amount,
        "hour": hour,
        "channel": channel,
        "abroad": np.where(abroad, "yes", "no"),
        "card_age_months": card_age,
        "payments_that_day": recent,
        "fraud": np.where(random.rand(rows) < expit(odds), "fraud", "genuine"),
    }


def _patients(rows: int, random: Random) -> Columns:
    """Visits to four clinics, about three for each patient. The marker says less about women."""
    count = max(2, rows // 3)
    patient = np.sort(np.append(np.arange(count), random.randint(count, size=rows - count)))
    site = random.choice(["north", "east", "south", "west"], count, p=[0.35, 0.3, 0.2, 0.15])
    is_woman, age = random.rand(count) < 0.5, random.randint(35, 86, count)
    smokes = random.rand(count) < 0.25
    ill = random.rand(count) < expit(-1.5 + 0.04 * (age - 60) + 0.8 * smokes)

    def measured(level: np.ndarray, between_visits: float) -> np.ndarray:
        return level[patient] + random.normal(0, between_visits, rows)

    marker = measured(np.where(is_woman, 1.0, 1.8) * ill + random.normal(0, 0.8, count), 0.7)
    pressure = measured(128 + 9 * ill + 0.3 * (age - 60) + random.normal(0, 11, count), 8)
    glucose = measured(5.6 + 0.5 * ill + random.normal(0, 0.6, count), 0.4)
    return {
        "patient": [f"{number:05d}" for number in patient + 1],
        "site": site[patient],
        "sex": np.where(is_woman, "female", "male")[patient],
        "age": age[patient],
        "age_band": np.where(age < 65, "under 65", "65 and over")[patient],
        "smoker": np.where(smokes, "yes", "no")[patient],
        "marker": (5 + marker).round(2),
        "blood_pressure": pressure.round(),
        "glucose": np.where(random.rand(rows) < 0.1, np.nan, glucose.round(1)),
        "pulse": measured(random.normal(72, 8, count), 5).round(),
        "diagnosis": np.where(ill, "ill", "healthy")[patient],
    }


STUDIES = {"payments": _payments, "patients": _patients, "words": words, "field": field}


def study_sheet(name: str, rows: int, random: Random) -> Sheet:
    """The last column is the target."""
    columns = STUDIES[name](rows, random)
    cells = {place: column_of(values) for place, values in enumerate(columns.values())}
    return Sheet(name, list(columns), rows, cells, targets=(len(columns) - 1,))


def example_table(
    name: Literal["payments", "patients", "words", "field"], rows: int, seed: int = 0
) -> "DataFrame":
    """The data of `dataset=NAME` as a DataFrame, to save as a file and practise on."""
    import pandas as pd

    return pd.DataFrame(STUDIES[name](rows, Random(seed)))
