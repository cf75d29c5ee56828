import io
import multiprocessing
import os
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image

from prexp.core.memo import Memo
from prexp.reports import canvas, tables
from prexp.reports.displays import Chart, Counts, Gallery, Ranks, Series
from prexp.reports.files import figure_of, rendered
from prexp.reports.png_data import without_data

AWKWARD = ["$x^$", "_hidden", "是", "007"]


def chart(seed=0, label="a"):
    x, y = np.sort(np.random.default_rng(seed).random((2, 30)))
    return Chart("title", "x", "y", [Series(label, x, y)], unit=True)


def png(display):
    return rendered(display, Memo(0))


def pixels(content):
    return np.asarray(Image.open(io.BytesIO(content)).convert("RGBA"))


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_a_picture_gives_back_its_lines_exactly():
    series = [chart(seed, label).series[0] for seed, label in enumerate(AWKWARD)]
    series[0].y[3] = np.nan
    (axes,) = figure_of(png(Chart("$title^$", "$x^$", "y", series))).axes
    assert texts(axes.get_legend().get_texts()) == AWKWARD
    assert (axes.get_title(), axes.get_xlabel()) == ("$title^$", "$x^$")
    for line, one in zip(axes.lines, series, strict=True):
        np.testing.assert_array_equal(line.get_xydata(), np.column_stack([one.x, one.y]))


@pytest.mark.parametrize(
    "display",
    [
        Chart("$a^$", "$a^$", "是", [Series("$a^$", np.arange(4), np.arange(4), "markers")], x_names=AWKWARD),
        Counts("$a^$", "Truth", "Decision", tuple(AWKWARD), tuple(AWKWARD), np.eye(4, dtype=int)),
        Ranks(AWKWARD, [1, 2, 3, 4], 1.5),
    ],
    ids=["chart", "counts", "ranks"],
)
def test_a_figure_saves_as_vectors_and_changes_no_setting(display):
    before = matplotlib.rcParams.copy()
    figure = figure_of(png(display))
    figure.set_size_inches(7, 3)
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg")
    figure.savefig(pdf, format="pdf")
    assert b"<image" not in svg.getvalue() and b"/Subtype /Image" not in pdf.getvalue()
    assert b"<!-- $x^$ -->" in svg.getvalue()
    assert dict.__eq__(matplotlib.rcParams, before) and figure.canvas.manager is None


def test_other_limits_get_other_ticks_and_jupyter_gets_a_picture():
    figure = figure_of(png(chart()))
    figure.axes[0].set_xlim(0, 0.05)
    content, _ = figure._repr_png_()
    assert "0.03" in texts(figure.axes[0].get_xticklabels())
    assert len(np.unique(pixels(content))) > 2


def test_pictures_that_were_stored_earlier_still_open():
    folder = Path(__file__).with_name("stored")
    lines, counts, ranks = (
        figure_of((folder / f"{name}.png").read_bytes()).axes[0] for name in ("chart", "counts", "ranks")
    )
    assert lines.lines[0].get_xydata().tolist() == [[0, 0.25], [1, 0.5]]
    assert texts(lines.get_legend().get_texts()) == ["rejected", "007"]
    assert {text.get_position(): text.get_text() for text in counts.texts} == {
        (0, 0): "3",
        (1, 0): "1",
        (0, 1): "0",
        (1, 1): "2",
    }
    assert list(ranks.lines[-1].get_xdata()) == [1.25, 1.75]


def test_the_data_leaves_the_picture_as_it_is():
    whole = png(chart())
    Image.open(io.BytesIO(whole)).verify()
    assert len(without_data(whole)) < len(whole)
    np.testing.assert_array_equal(pixels(without_data(whole)), pixels(whole))


def test_a_picture_without_data_comes_back_as_an_image():
    own = Figure()
    own.add_subplot().bar([0, 1], [2, 3])
    gallery = Gallery("title", np.random.default_rng(0).random((2, 4, 4)), ["a\nb", "c"])
    for content in (png(own), png(gallery), without_data(png(chart()))):
        (image,) = figure_of(content).axes[0].images
        np.testing.assert_array_equal(image.get_array(), pixels(content))
        assert len(np.unique(pixels(content))) > 2


def test_a_letter_that_no_font_has_gives_no_warning():
    with warnings.catch_warnings(record=True, action="always") as caught:
        png(Counts("हिंदी", "\x07", "ไทย", ("हिंदी",), ("🦆",), np.array([[1]])))
        png(chart(label="ไทย"))
    assert caught == []


def test_the_users_style_does_not_reach_the_files():
    display = Counts("$a^$", "Truth", "Decision", ("a_b",), ("c",), np.array([[1]]))
    plain = png(display)
    canvas._kept_frame.cache_clear()
    dark = dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], "white")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "axes.grid": True, **dark}):
        assert png(display) == plain


def test_threads_draw_what_one_thread_does():
    displays = [chart(seed) for seed in range(16)]
    expected = list(map(png, displays))
    memo, interval = Memo(), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(lambda display: rendered(display, memo), displays)) == expected
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_worker_forked_while_a_thread_draws_can_draw():
    drawing = threading.Event()

    def linger(_):
        drawing.set()
        threading.Event().wait(0.2)

    slow = Figure()
    slow.canvas.mpl_connect("draw_event", linger)
    thread = threading.Thread(target=png, args=[slow])
    thread.start()
    drawing.wait()
    worker = multiprocessing.get_context("fork").Process(target=png, args=[chart()])
    worker.start()
    worker.join(60)
    worker.kill()
    thread.join()
    assert worker.exitcode == 0


@given(st.lists(st.text("'=+-@1a, \"\n是", max_size=4), min_size=2, max_size=4))
def test_text_comes_back_from_a_csv_file_as_it_went_in(cells):
    assert tables.csv_cells(tables.csv_bytes(cells, [cells])) == [cells, cells]
