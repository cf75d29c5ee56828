"""The table that papers have: a row for each data set, and a column for each method."""

import math
from collections.abc import Sequence

from prexp.comparison.across import Across
from prexp.comparison.rankings import Ranking, Standing
from prexp.reports.displays import Marked, Table

_DATA_SET, _MEAN_RANK, _SECONDS = "data set", "mean rank", "seconds"


def paper_table(across: Across) -> Table:
    """For a reader. `paper_caption` explains its marks."""
    rows: list[list[object]] = []
    for ranking, standings in zip(across.rankings, across.standings, strict=True):
        places = _decimal_places([one.value for one in standings])
        cells = []
        for one in standings:
            text = f"{one.value:.{places}f}"
            if (spread := _spread(one, ranking.metric)) is not None:
                text += f" ± {spread:.{places}f}"
            mark = _mark(one, ranking)
            cells.append(Marked(text, is_best=mark == "best", is_close=mark == "close"))
        rows.append([ranking.scope, *cells])
    ranks = across.ranks.mean_ranks
    totals: list[list[object]] = [
        [_MEAN_RANK, *(Marked(f"{rank:.2f}", is_best=rank == ranks[0]) for rank in ranks)]
    ]
    if seconds := _total_seconds(across):
        totals.append([_SECONDS, *(f"{total:.{_decimal_places([total], 2)}f}" for total in seconds)])
    return Table([_DATA_SET, *across.ranks.names], [*rows, *totals], footer_rows=len(totals))


def paper_caption(across: Across) -> str:
    """What the table's figures and marks are."""
    metric = across.rankings[0].metric
    standings = [one for row in across.standings for one in row]
    has_spreads = any(_spread(one, metric) is not None for one in standings)
    sentences = [f"{metric}{' ± its standard deviation over the splits' if has_spreads else ''}."]
    sentences.append("The best on each data set is in bold.")
    if tests := list(dict.fromkeys(ranking.test for ranking in across.rankings if ranking.test)):
        rival = "different from the control" if any(one.control for one in across.rankings) else "worse"
        sentences.append(f"† marks those that are not significantly {rival} ({'; '.join(tests)}, 5% level).")
    if untested := [ranking.scope for ranking in across.rankings if not ranking.test]:
        sentences.append(f"The splits allow no test on {', '.join(untested)}.")
    if _total_seconds(across):
        sentences.append(
            "The seconds are those of fitting and predicting, over all the splits and data sets."
        )
        if any(one.record.reuse for one in standings):
            sentences.append("A fit that was shared or cached counts in full for each method that used it.")
    return " ".join(sentences)


def paper_numbers(across: Across) -> Table:
    """For a program: each method's figure, and after those its spread, its mark and its seconds."""
    names = across.ranks.names
    rows: list[list[object]] = []
    for ranking, standings in zip(across.rankings, across.standings, strict=True):
        row: list[object] = [ranking.scope, *(one.value for one in standings)]
        for one in standings:
            row += [_spread(one, ranking.metric), _mark(one, ranking), one.entrant.seconds]
        rows.append(row)
    details = [f"{name}_{detail}" for name in names for detail in ("std", "mark", "seconds")]
    ranks = [_MEAN_RANK, *across.ranks.mean_ranks, *[None] * len(details)]
    return Table([_DATA_SET, *names, *details], [*rows, ranks])


def _mark(standing: Standing, ranking: Ranking) -> str | None:
    if round(standing.value - ranking.standings[0].value, 12) == 0:
        return "best"
    return "close" if standing.p is not None and not standing.differs else None


def _spread(standing: Standing, metric: str) -> float | None:
    """Under leave-one-out it would be that of single rows."""
    record = standing.record
    return None if record.splits.method == "loo" else record.spreads.get(metric)


def _total_seconds(across: Across) -> list[float]:
    """Of each method, if all are known."""
    columns = [[one.entrant.seconds for one in column] for column in zip(*across.standings, strict=True)]
    if any(None in column for column in columns):
        return []
    return [sum(filter(None, column)) for column in columns]


def _decimal_places(values: Sequence[float], digits: int = 3) -> int:
    """So that the middle one of them has that many significant digits."""
    sizes = sorted(abs(value) for value in values if value) or [0.5]
    # An accuracy of 1 is written as one of 0.999 is.
    return max(0, digits - math.ceil(math.log10(sizes[len(sizes) // 2])))
