"""Deals rows to parts of given sizes, keeping groups whole and strata in proportion."""

import numpy as np


def allocate(
    strata: np.ndarray, groups: np.ndarray | None, shares: np.ndarray, random: np.random.RandomState | None
) -> np.ndarray:
    """The part of each row. `strata` is a code a row, or a 0/1 column a label. No part is left empty."""
    if groups is None and strata.ndim == 1:
        return _deal_rows(strata, shares, random)
    units = np.arange(len(strata)) if groups is None else np.unique(groups, return_inverse=True)[1]
    if strata.ndim == 1:
        counts = np.zeros((units.max() + 1, strata.max() + 1))
        np.add.at(counts, (units, strata), 1)
    else:
        counts = np.zeros((units.max() + 1, strata.shape[1] + 1))
        np.add.at(counts, units, np.column_stack([strata, np.ones(len(strata))]))
    return _deal_units(counts[:, counts.any(axis=0)], shares, random)[units]


def _deal_rows(strata: np.ndarray, shares: np.ndarray, random: np.random.RandomState | None) -> np.ndarray:
    """Walks through the rows stratum by stratum, along a sequence in which each part recurs evenly."""
    rows = len(strata)
    order = np.arange(rows) if random is None else random.permutation(rows)
    order = order[np.argsort(strata[order], kind="stable")]
    sizes = np.diff(np.round(np.cumsum(shares) * rows).astype(int), prepend=0)
    places = np.concatenate([(np.arange(size) + 0.5) / size for size in sizes])
    parts = np.empty(rows, int)
    parts[order] = np.repeat(np.arange(len(sizes)), sizes)[np.argsort(places, kind="stable")]
    return parts


def _deal_units(counts: np.ndarray, shares: np.ndarray, random: np.random.RandomState | None) -> np.ndarray:
    """Gives each unit to the part that, for its size, has least of what the unit holds."""
    weights = counts / counts.sum(axis=0)
    heft = weights.max(axis=1)
    if random is not None:
        # Heavy units go first, as they are hardest to place; the jitter makes repeats differ.
        heft = heft * random.uniform(0.5, 1.5, len(heft))
    held = np.zeros((len(shares), counts.shape[1]))
    totals = np.zeros(len(shares))
    tie_order = np.arange(len(shares)) if random is None else random.permutation(len(shares))
    parts = np.empty(len(counts), int)
    for placed, unit in enumerate(np.argsort(-heft, kind="stable").tolist()):
        weight = weights[unit]
        fullness = (held + weight / 2) @ weight / (weight.sum() * shares) + 1e-6 * totals / shares
        if np.count_nonzero(totals == 0) >= len(counts) - placed:
            fullness[totals > 0] = np.inf
        part = parts[unit] = tie_order[np.argmin(fullness[tie_order].round(12))]
        held[part] += weight
        totals[part] += weight.sum()
    return parts


def balanced_order(strata: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """An order of the rows whose every beginning keeps the strata in proportion, and has each of them."""
    order = random.permutation(len(strata))
    if strata.ndim > 1:
        return order
    order = order[np.argsort(strata[order], kind="stable")]
    places = np.concatenate([np.arange(size) / size for size in np.bincount(strata) if size])
    return order[np.argsort(places, kind="stable")]


def members(parts: np.ndarray) -> list[np.ndarray]:
    """The positions that each part has, in the order of the parts."""
    order = np.argsort(parts, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(parts[order])) + 1)


def smallest_stratum(strata: np.ndarray, units: np.ndarray | None) -> int:
    """0 where scikit-learn's splitters do not apply. Where they do, prexp gives the same splits as they."""
    if units is not None or strata.ndim > 1:
        return 0
    return int(np.unique(strata, return_counts=True)[1].min())
