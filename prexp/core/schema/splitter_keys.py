"""The keys of each splitter."""

import math
import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from prexp.core.schema.section import Count, OwnPart, Section, TestSize, Text, tagged_if_own

_DAYS = {"s": 1 / 86_400, "min": 1 / 1440, "h": 1 / 24, "d": 1, "w": 7}
# There is no "m", which some would mean as minutes and others as months.
_WITH_UNIT = re.compile(rf"(?i)(\d+\.?\d*) ?({'|'.join(_DAYS)})")


def _as_duration(value: object) -> object:
    if isinstance(value, str) and _WITH_UNIT.fullmatch(value):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < math.inf:
        return float(value)
    raise ValueError(f"give a number of 0 or more. For dates it may have a unit: {', '.join(_DAYS)}")


Duration = Annotated[float | str, BeforeValidator(_as_duration)]


def in_days(duration: Duration) -> float:
    """A plain number is days already."""
    if match := _WITH_UNIT.fullmatch(str(duration)):
        return float(match[1]) * _DAYS[match[2].lower()]
    return float(duration)


class Splitter(Section):
    train_share: Annotated[float, Field(gt=0, le=1)] = 1.0


class KFold(Splitter):
    method: Literal["kfold"]
    folds: Annotated[int, Field(ge=2)] = 5
    repeats: Count = 1
    shuffle: bool = True
    stratify: bool = True

    @model_validator(mode="after")
    def _repeats_differ(self) -> Self:
        if self.repeats > 1 and not self.shuffle:
            raise ValueError("without shuffling, every repeat is the same. Set shuffle=true or repeats=1")
        return self


class Holdout(Splitter):
    method: Literal["holdout"]
    test_size: TestSize = 0.3
    shuffle: bool = True
    stratify: bool = True


class Subsample(Splitter):
    method: Literal["subsample"]
    test_size: TestSize = 0.3
    repeats: Count = 10
    stratify: bool = True


class Bootstrap(Splitter):
    method: Literal["bootstrap"]
    repeats: Count = 25
    stratify: bool = True


class TimeSplitter(Splitter):
    method: Literal["time"]
    folds: Count = 5
    gap: Duration = 0.0
    window: Duration | None = None

    @model_validator(mode="after")
    def _window_holds_rows(self) -> Self:
        if self.window is not None and not in_days(self.window):
            raise ValueError("a window of 0 holds no rows. For one that grows, set window=null")
        return self


class ColumnSplitter(Splitter):
    method: Literal["column"]
    column: Text
    folds: Annotated[int, Field(ge=2)] | None = None  # only of an inner splitter; None: one for each value


class FixedSplitter(Splitter):
    method: Literal["loo", "predefined", "whole"]


class OwnSplitter(OwnPart, Splitter):
    method: Literal["own"]


SplitterConfig = Annotated[
    KFold | Holdout | Subsample | Bootstrap | TimeSplitter | ColumnSplitter | FixedSplitter | OwnSplitter,
    Field(discriminator="method"),
    tagged_if_own("method"),
]
