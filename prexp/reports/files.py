"""A display as the content of a file, and a display or its file as a Figure. Any thread may call these."""

import hashlib
import io
import os
import pickle
import threading
from typing import TYPE_CHECKING

from PIL import Image

from prexp.core.memo import Memo
from prexp.reports.canvas import image_of, name_tag
from prexp.reports.charts import chart_drawing
from prexp.reports.displays import Chart, Counts, Display, Gallery, Picture, Table
from prexp.reports.drawing import DPI, Drawing
from prexp.reports.heatmaps import counts_drawing
from prexp.reports.pictures import gallery_image, ranks_drawing
from prexp.reports.png import png_bytes, with_name, without_name
from prexp.reports.png_data import Redrawable, display_in, with_data
from prexp.reports.tables import csv_bytes
from prexp.reports.tree_drawing import trees_drawing
from prexp.reports.trees import Trees

# Importing it takes as long as a small job, and a run needs it only for a user's own plots.
if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Kept frames, fonts and a memo each serve one thread at a time.
_LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):
    # A fork waits for the drawing in hand, so that a worker inherits no held lock and no half-drawn frame.
    os.register_at_fork(before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release)


def rendered(display: "Display | Figure", memo: Memo) -> bytes:
    """A table as CSV, and anything else as PNG. Jobs that show the same thing get one drawing."""
    if isinstance(display, Table):
        return csv_bytes(display.header, display.rows)
    with _LOCK:
        if isinstance(display, Redrawable | Gallery | Picture):
            return memo.get(("png", hashlib.sha256(pickle.dumps(display)).digest()), lambda: _png(display))
        file = io.BytesIO()
        display.savefig(file, format="png", dpi=DPI, bbox_inches="tight")
    with Image.open(file) as image:
        white = Image.new("RGBA", image.size, "white")
        return png_bytes(Image.alpha_composite(white, image.convert("RGBA")).convert("RGB"), DPI)


def named(png: bytes, job: str) -> bytes:
    """With the job's name over the picture, for when it is seen beside those of other jobs."""
    with _LOCK:
        return with_name(png, job, name_tag(job))


def figure_of(source: Redrawable | bytes) -> "Figure":
    """A new Figure of a display or a PNG. A PNG without its display's data is shown as an image."""
    from prexp.reports.figures import drawn_figure, image_figure

    if isinstance(source, bytes):
        display = display_in(source)
        return image_figure(without_name(source)) if display is None else figure_of(display)
    with _LOCK:
        return drawn_figure(_drawing(source))


def _png(display: Redrawable | Gallery | Picture) -> bytes:
    if isinstance(display, Picture):
        return png_bytes(display.image(), DPI)
    if isinstance(display, Gallery):
        return png_bytes(gallery_image(display), DPI)
    return with_data(png_bytes(image_of(_drawing(display)), DPI), display)


def _drawing(display: Redrawable) -> Drawing:
    if isinstance(display, Chart):
        return chart_drawing(display)
    if isinstance(display, Counts):
        return counts_drawing(display)
    if isinstance(display, Trees):
        return trees_drawing(display)
    return ranks_drawing(display)
