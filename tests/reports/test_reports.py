import io
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from prexp.core.memo import Memo
from prexp.reports import canvas, fonts, tables
from prexp.reports.charts import chart_drawing
from prexp.reports.displays import Chart, Counts, Series, Table
from prexp.reports.files import rendered
from prexp.reports.latex import latex

HOSTILE = ["$x^$", "[red]", "<b>bold", "=1+1", "../x", "${x}"]


def pixels(display):
    return np.asarray(Image.open(io.BytesIO(rendered(display, Memo(0)))))


def curve(label="a", top=1.0):
    return Chart("title", "x", "y", [Series(label, np.array([0, 1]), np.array([0, top]))], unit=True)


def test_a_kept_frame_draws_what_a_new_one_does():
    canvas._kept_frame.cache_clear()
    first = pixels(curve())
    assert not np.array_equal(pixels(curve("b", 0.5)), first)
    np.testing.assert_array_equal(pixels(curve()), first)
    assert canvas._kept_frame.cache_info().misses == 1


def test_chinese_is_drawn_as_characters_and_not_as_boxes():
    """Two characters that the fonts lack would look the same."""
    assert not np.array_equal(pixels(curve("是")), pixels(curve("否")))
    one, other = (pixels(Counts("", "", "", (name,), ("a",), np.array([[1]]))) for name in "是否")
    assert not np.array_equal(one, other)
    assert len(fonts.outline("是")) != len(fonts.outline("否"))


def test_a_thinned_curve_stays_within_a_pixel_of_the_whole():
    x, y = np.sort(np.random.default_rng(0).random((2, 50_000)) ** [[3], [0.2]])
    thin = Series("", x, y).thinned(600)
    assert len(thin.x) < 3000
    places = np.searchsorted(thin.x, x, "right") - 1
    assert np.hypot(x - thin.x[places], y - thin.y[places]).max() < 2 / 600


def test_users_text_stays_text(command, study, saved):
    numbers = np.random.default_rng(0).normal(size=(2, 60))
    data = saved({"$a_$": numbers[0], "<i>b": numbers[1], "y": HOSTILE * 10})
    costs = [
        f"cost.labels=[{','.join(HOSTILE)}]",
        "cost.matrix=" + str((2 - 2 * np.eye(6, dtype=int)).tolist()),
    ]
    done = command(
        "-m", *data, "dataset.name=<script>[blue]", *costs, "classifier.k=1,3", "tracking=none", "workers=1"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "<script>[blue]" in done.stdout and "[red]" in done.stdout and "Warning" not in done.stdout
    (folder,) = study.glob("outputs/2*")
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(
        (tag, dict(attributes).get("src", "data:")[:5])
    )
    parser.feed((folder / "report.html").read_text("utf-8"))
    assert not {"b", "i", "link"} & {tag for tag, _ in tags}
    assert [tag for tag, _ in tags].count("script") == 1  # the page's own
    assert ("img", "data:") in tags and {source for _, source in tags} == {"data:"}
    assert set(pd.read_parquet(folder / "jobs/000/predictions.parquet")["truth"]) == set(HOSTILE)
    assert "'=1+1" in list(pd.read_csv(folder / "jobs/000/confusion_matrix.csv")["truth"])
    assert (folder / "jobs/000/decision_regions.png").exists()


@pytest.mark.parametrize(
    ("text", "safe"),
    [("=1+1", "'=1+1"), ("@x", "'@x"), ("-cmd", "'-cmd"), ("-1", "-1"), ("+", "+"), ("<=50K", "<=50K")],
)
def test_only_what_a_spreadsheet_would_run_is_changed(text, safe):
    assert tables.csv_bytes(["a"], [[text]]).decode().splitlines()[1] == safe


def test_markdown_and_latex_are_escaped():
    table = Table(["a_b", "c"], [["x|<b>", 0.5], ["50% & $y$", float("nan")]])
    assert tables.markdown(table).splitlines()[2:] == [
        r"| x\|\<b\> | 0.5000 |",
        r"| 50% \& \$y\$ | undefined |",
    ]
    assert r"a\_b & c \\" in latex(table) and r"50\% \& \$y\$ & undefined \\" in latex(table)


def test_looking_up_only_the_changed_pixels_gives_the_whole_picture():
    frame = canvas.Frame(chart_drawing(curve()).layout)
    for top in (0.3, 0.9):
        whole = canvas.in_palette(frame.painted(chart_drawing(curve(top=top))))
        quick = frame.painted_in_palette(chart_drawing(curve(top=top)))
        np.testing.assert_array_equal(quick.convert("RGB"), whole.convert("RGB"))
