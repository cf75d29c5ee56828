"""The forms of `cost.features`."""

import math
from typing import Annotated

from pydantic import BeforeValidator


def _price(given: object) -> float:
    if isinstance(given, bool) or not isinstance(given, int | float) or not 0 <= given < math.inf:
        raise ValueError(
            f"a price is a number from 0 up, and not {given!r}. Give one price for all the columns, "
            "a list with one for each, or names with their prices, as in {age:1,scan:90}"
        )
    return float(given)


def _prices(given: object) -> object:
    """Pairs stand for a mapping where Hydra would not parse its keys."""
    if isinstance(given, list) and given and all(isinstance(one, list) and len(one) == 2 for one in given):
        given = {str(name): price for name, price in given}
    if isinstance(given, dict):
        return {str(name): _price(price) for name, price in given.items()}
    if isinstance(given, list):
        return [_price(price) for price in given]
    return None if given is None else _price(given)


ColumnPrices = Annotated[dict[str, float] | list[float] | float | None, BeforeValidator(_prices)]
