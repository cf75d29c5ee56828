import io
import subprocess
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image

from prexp.core.memo import Memo
from prexp.reports.corners import with_corner_views
from prexp.reports.displays import Chart, Counts, Gallery, Series
from prexp.reports.files import figure_of, named, rendered
from prexp.reports.fonts import shortened_apart, text_width
from prexp.reports.png import chunks_of, png_bytes, without_name

GRADES = [f"invasive ductal carcinoma of grade {grade} with spread to the lymph nodes" for grade in "123"]


def pixels(content):
    return np.asarray(Image.open(io.BytesIO(content)).convert("RGB"))


def own_figure():
    figure = Figure((3, 2))
    figure.add_subplot().bar([0, 1], [2, 3])
    return figure


@given(st.sampled_from(["L", "RGB", "P"]), st.integers(1, 9), st.integers(1, 9), st.integers(0, 99))
def test_pillow_reads_back_the_pixels_that_were_written(mode, height, width, seed):
    noise = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    image = Image.fromarray(noise).convert(mode)
    np.testing.assert_array_equal(pixels(png_bytes(image, 100)), np.asarray(image.convert("RGB")))


@pytest.mark.parametrize(
    "make",
    [
        lambda: Counts("title", "Truth", "Decision", ("a", "b"), ("a", "b"), np.eye(2, dtype=int)),
        lambda: Gallery("title", np.random.default_rng(0).random((2, 4, 4)), ["a", "b"]),
        own_figure,
    ],
    ids=["palette", "greys", "colours"],
)
def test_a_name_goes_over_the_picture_and_comes_off_again(make):
    bare = rendered(make(), Memo(0))
    one, other = named(bare, "k=1"), named(bare, "是 " + "long " * 40)
    for png in (one, other):
        # Unlike Pillow, zlib checks the stream's checksum.
        zlib.decompress(b"".join(content for name, content in chunks_of(png) if name == b"IDAT"))
        tag, own = np.split(pixels(png), [-len(pixels(bare))])
        np.testing.assert_array_equal(own, pixels(bare))
        assert tag.min() < 128 and np.median(tag) == 255
        assert without_name(png) == bare
    assert Image.open(io.BytesIO(one)).text == {"Title": "k=1"}
    assert named(other, "k=1") == one


def test_a_line_is_painted_where_its_axes_say():
    """A Figure's own transform says where a point belongs between the ends of the axes."""
    x, y = np.array([0.01, 0.3, 100]), np.array([0, 0.7, 1])
    series = [Series("", x[[0, 2]], y[[0, 2]], "points"), Series("", x[[1]], y[[1]], "points")]
    chart = Chart("", "", "", series, log_x=True)
    painted = pixels(rendered(chart, Memo(0))).astype(int)
    rows, columns = np.nonzero(painted[..., 0] - painted[..., 2] > 100)  # the second colour is orange
    spine_rows, spine_columns = np.nonzero(painted.max(axis=2) < 30)
    left, bottom = np.bincount(spine_columns).argmax(), np.bincount(spine_rows).argmax()
    axes = figure_of(chart).axes[0]
    expected = (axes.transData - axes.transAxes).transform((0.3, 0.7)) * 3.4 * 160
    assert [columns.mean() - left, bottom - rows.mean()] == pytest.approx(expected, abs=2)


def test_a_run_does_without_matplotlibs_figures():
    code = "import sys, prexp.runner.invocation; sys.exit('matplotlib.figure' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_shortened_labels_keep_what_tells_them_apart():
    counts = Counts("", "", "", tuple(GRADES), tuple(GRADES), np.eye(3, dtype=int))
    series = [Series(name, np.arange(3), np.arange(3), "markers") for name in GRADES]
    matrix, chart = figure_of(counts).axes[0], figure_of(Chart("", "", "", series, x_names=GRADES)).axes[0]
    places = matrix.get_xticklabels(), matrix.get_yticklabels(), chart.get_xticklabels()
    for labels in (*places, chart.get_legend().get_texts()):
        for grade, label in zip("123", labels, strict=True):
            assert f"grade {grade}" in label.get_text() and label.get_text().startswith("invasive")


@given(st.lists(st.text("ab 是", max_size=30), max_size=6), st.text("a ", max_size=30), st.integers(11, 40))
def test_labels_that_differ_still_do_when_shortened(middles, common, most):
    texts = [f"{common}x{middle}y{common}" for middle in middles]
    short = shortened_apart(texts, most)
    assert len(set(short)) == len(set(texts)) == len(set(zip(texts, short, strict=True)))
    assert all(text_width(text) <= 1.5 * most for text in short)


def test_only_curves_that_crowd_get_a_view_of_their_corner():
    def views(*gaps, name="roc.png"):
        series = [Series(str(gap), np.array([0, gap, 1]), np.array([0, 1 - gap, 1])) for gap in gaps]
        return with_corner_views({name: Chart("ROC", "", "", series, unit=True)})

    axes = figure_of(rendered(views(0.01, 0.03, 0.4)["roc_corner.png"], Memo(0))).axes[0]
    assert [*axes.get_xlim(), *axes.get_ylim()] == pytest.approx([0, 0.1, 0.9, 1], abs=0.003)
    assert [len(views(*gaps)) for gaps in [(0.01,), (0.2, 0.3), (0, 0)]] == [1, 1, 1]
    assert len(views(0.01, 0.03, name="reliability.png")) == 1
