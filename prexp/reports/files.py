"""A display as the content of a file, and a display or its file as a Figure. Any thread may call these."""

import hashlib
import io
import os
import pickle
import threading

from matplotlib.figure import Figure

from prexp.core.memo import Memo
from prexp.reports.canvas import png_of
from prexp.reports.charts import chart_drawing
from prexp.reports.displays import Chart, Counts, Display, Gallery, Table
from prexp.reports.drawing import DPI, Drawing
from prexp.reports.figures import drawn_figure, image_figure
from prexp.reports.heatmaps import counts_drawing
from prexp.reports.pictures import gallery_png, ranks_drawing
from prexp.reports.png_data import Redrawable, display_in, with_data
from prexp.reports.tables import csv_bytes

# Kept frames, fonts and a memo each serve one thread at a time.
_LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):
    # A fork waits for the drawing in hand, so that a worker inherits no held lock and no half-drawn frame.
    os.register_at_fork(before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release)


def rendered(display: Display | Figure, memo: Memo) -> bytes:
    """A table as CSV, and anything else as PNG. Jobs that show the same thing get one drawing."""
    if isinstance(display, Table):
        return csv_bytes(display.header, display.rows)
    with _LOCK:
        if isinstance(display, Figure):
            file = io.BytesIO()
            display.savefig(file, format="png", dpi=DPI, bbox_inches="tight")
            return file.getvalue()
        return memo.get(("png", hashlib.sha256(pickle.dumps(display)).digest()), lambda: _png(display))


def figure_of(source: Redrawable | bytes) -> Figure:
    """A new Figure of a display or a PNG. A PNG without its display's data is shown as an image."""
    if isinstance(source, bytes):
        display = display_in(source)
        return image_figure(source) if display is None else figure_of(display)
    with _LOCK:
        return drawn_figure(_drawing(source))


def _png(display: Redrawable | Gallery) -> bytes:
    if isinstance(display, Gallery):
        return gallery_png(display)
    return with_data(png_of(_drawing(display)), display)


def _drawing(display: Redrawable) -> Drawing:
    if isinstance(display, Chart):
        return chart_drawing(display)
    if isinstance(display, Counts):
        return counts_drawing(display)
    return ranks_drawing(display)
