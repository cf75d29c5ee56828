"""A display as the content of a file."""

import hashlib
import pickle
import warnings
from collections.abc import Callable
from typing import Any

from matplotlib import rc_context

from prexp.core.memo import Memo
from prexp.reports.canvas import STYLE
from prexp.reports.charts import draw_chart
from prexp.reports.displays import Chart, Counts, Display, Gallery, Ranks, Table
from prexp.reports.heatmaps import draw_counts
from prexp.reports.pictures import draw_gallery, draw_ranks
from prexp.reports.tables import csv_bytes

_DRAWERS: dict[type, Callable[[Any], bytes]] = {
    Chart: draw_chart,
    Counts: draw_counts,
    Gallery: draw_gallery,
    Ranks: draw_ranks,
}


def rendered(display: Display, memo: Memo) -> bytes:
    """Jobs that show the same thing get one drawing."""
    if isinstance(display, Table):
        return csv_bytes(display.header, display.rows)
    return memo.get(("png", hashlib.sha256(pickle.dumps(display)).digest()), lambda: _draw(display))


def _draw(display: Display) -> bytes:
    # A letter that neither font has is drawn as a box, with a warning that the user can do nothing about.
    with rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        return _DRAWERS[type(display)](display)
