"""What the jobs of a sweep got for their money."""

from collections.abc import Sequence

import numpy as np

from prexp.core.record import JobRecord
from prexp.core.settings import setting_name
from prexp.reports.displays import Chart, Series


def spending_charts(records: Sequence[JobRecord]) -> dict[str, Chart]:
    """Error against spending. A line joins the jobs that differ only in their costs or in dropped columns."""
    lines: dict[str, list[tuple[float, float]]] = {}
    for record in records:
        spending, error = record.metrics.get("spending"), record.metrics.get("error_rate")
        if spending is not None and error is not None:
            method = {
                key: value
                for key, value in record.varied.items()
                if key.partition(".")[0] != "cost" and key != "dataset.drop"
            }
            lines.setdefault(setting_name(method), []).append((spending, error))
    if sum(map(len, lines.values())) < 2:
        return {}
    series = []
    for name, points in lines.items():
        x, y = np.array(sorted(points)).T
        series.append(Series(name, x, y, "markers"))
    # From 0, and never logarithmic: what a saving costs in errors is read off as a slope.
    window = [0, max(one.x.max() for one in series), 0, max(one.y.max() for one in series)]
    chart = Chart("Error against spending", "Mean spending a row", "Error rate", series, window=window)
    return {"spending.png": chart}
