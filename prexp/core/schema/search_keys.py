"""The values that a search may give to a key."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import model_validator

from prexp.core.schema.section import Finite, Section

_DIGITS = 3


class Range(Section):
    """Either `values`, or all from `low` to `high`: the whole numbers, if both are written as such."""

    low: int | Finite | None = None
    high: int | Finite | None = None
    log: bool = False
    values: list[Any] | None = None
    when: dict[str, list[Any]] = {}  # it is searched only if each of these keys has one of its values

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.values is not None:
            if not self.values or self.low is not None or self.high is not None or self.log:
                raise ValueError("give either a list of values, or low and high")
        elif self.low is None or self.high is None:
            raise ValueError("a range needs both low and high, or else a list of values")
        elif self.low > self.high:
            raise ValueError("low is above high. Swap them")
        elif self.log and self.low <= 0:
            raise ValueError("a logarithmic range must be above 0. Raise low")
        return self

    @property
    def ends(self) -> list[Any]:
        """All its values, or else the least and the greatest."""
        return self.values or [self.low, self.high]

    @property
    def is_of_integers(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    def applies(self, setting: Mapping[str, object]) -> bool:
        return all(key in setting and setting[key] in values for key, values in self.when.items())

    def rounded(self, value: float) -> float:
        """To few digits, so that a value that is shown can be typed again. A narrow range gets more."""
        low, high = self.ends
        origin = 0.0 if self.log or high - low >= max(abs(low), abs(high)) / 10 else low
        short = origin + float(f"{value - origin:.{_DIGITS}g}")
        return float(min(max(float(f"{short:.12g}"), low), high))


Space = dict[str, Range]  # by dotted key. A key comes after those on which it depends
