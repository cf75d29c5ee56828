"""Runs the README's sweep, and draws its picture: python docs/draw_picture.py"""

import io
import tempfile
from contextlib import chdir
from pathlib import Path

from PIL import Image

import prexp

_DPI = 110


def picture() -> Image.Image:
    """Two of the sweep's figures and the best job's confusion matrix, side by side."""
    sweep = prexp.sweep(["experiment=knn_sweep", "tracking=none"])
    confusion = sweep.best.figure("confusion_matrix")
    confusion.axes[0].set_title(f"Confusion matrix of {sweep.best.record.name}", size=10.5)
    panels = []
    for figure in (sweep.figure("sweep"), sweep.figure("pr_corner"), confusion):
        file = io.BytesIO()
        figure.set_figheight(4.2)
        figure.savefig(file, format="png", dpi=_DPI)
        panels.append(Image.open(file))
    whole = Image.new("RGB", (sum(panel.width for panel in panels), panels[0].height))
    left = 0
    for panel in panels:
        whole.paste(panel, (left, 0))
        left += panel.width
    return whole


if __name__ == "__main__":
    path = Path(__file__).resolve().with_name("digits.png")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        picture().save(path, optimize=True)
