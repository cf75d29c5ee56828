"""Finds the columns to which `cost.features` gives prices, and tells what was bought."""

from collections.abc import Mapping

import pyarrow as pa

from prexp import datasets
from prexp.core.dataset import Dataset
from prexp.core.errors import UsageError, counted, listing, suggestion
from prexp.core.prediction import Prediction
from prexp.decisions import AnyRule
from prexp.decisions.prices import Prices
from prexp.fitting.task import Columns

Given = Mapping[str, float] | list[float] | float


def prices_of(given: Given | None, dataset: Dataset) -> Prices | None:
    if given is None:
        return None
    inputs = [column.name for column in dataset.columns if column.is_input]
    if not inputs:
        raise UsageError(
            f"cost.features prices the columns of a table, and this data is of the kind "
            f"'{dataset.inputs.kind}'. Remove it."
        )
    offered = [column.name for column in dataset.columns if column.is_input or column.role == "dropped"]
    if isinstance(given, Mapping):
        prices = _by_name(given, dataset, offered)
    elif isinstance(given, list):
        prices = _in_order(given, inputs, offered)
    else:
        prices = dict.fromkeys(offered, given)
    return Prices({name: float(prices[name]) for name in offered if prices.get(name)}, tuple(inputs))


def _by_name(given: Mapping[str, float], dataset: Dataset, offered: list[str]) -> dict[str, float]:
    prices = {}
    for name, price in given.items():
        columns = datasets.columns_named(name, dataset.columns)
        if not columns:
            raise UsageError(f"cost.features: the data has no column '{name}'. {suggestion(name, offered)}")
        for column in columns:
            if column.name not in offered:
                raise UsageError(
                    f"cost.features: '{column.name}' has the role {column.role}, so it is no input that "
                    "could be bought. Remove its price."
                )
            if column.name in prices:
                raise UsageError(f"cost.features gives '{column.name}' two prices. Remove one.")
            prices[column.name] = price
    return prices


def _in_order(given: list[float], inputs: list[str], offered: list[str]) -> dict[str, float]:
    for names in (inputs, offered):
        if len(given) == len(names):
            return dict(zip(names, given, strict=True))
    dropped = f" ({len(offered):,} with the dropped ones)" if len(offered) > len(inputs) else ""
    raise UsageError(
        f"cost.features has {counted(len(given), 'price')}, and the data has "
        f"{counted(len(inputs), 'input')}{dropped}: {listing(inputs, 24)}. Give one for each, "
        f"or name the columns, as in 'cost.features={{{inputs[0]}:5}}'."
    )


def purchase_columns(prediction: Prediction, rule: AnyRule) -> Columns:
    """What a user is told of each row's columns, where those have prices."""
    prices = rule.all_costs[0].prices
    if prices is None:
        return {}
    columns: Columns = {"spending": prices.spending(prediction)}
    if prediction.bought is not None:
        columns["bought"] = pa.array(prices.purchases(prediction.bought), pa.string())
    return columns
