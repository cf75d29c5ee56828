"""report.html, as a reader uses it in Chromium."""

import re
import sys
from contextlib import ExitStack, chdir

import pandas as pd
import pytest
from browser_support import chromium, opened

import prexp
from prexp.reports import exhibits
from prexp.runner.summarising import summary_files, verdict_on
from prexp.store.outputs import jobs_in

QUICK = ["tracking=none", "workers=1", "calibration=none", "splitter.folds=3"]
COSTS = ["cost.labels=[benign,malignant]", "cost.matrix=[[0,1],[1,0]],[[0,1],[10,0]]", "cost.reject=0.3"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", list(sys.path))
        prexp.sweep(
            ["dataset=breast_cancer", "classifier=lda,knn,qda", *COSTS, "hydra.sweep.dir=costs", *QUICK]
        )
        prexp.sweep(["dataset=iris", "classifier.k=range(1,89,4)", "hydra.sweep.dir=ks", *QUICK])
    return folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def report(browser, folder):
    """Opens a report. It must ask for no other file, and its script must not fail."""
    with ExitStack() as stack:
        tabs = []

        def page(name, width=1280):
            tabs.append(stack.enter_context(opened(browser, (folder / name).as_uri(), width)))
            return tabs[-1].page

        yield page
        assert [(tab.refused, tab.errors) for tab in tabs] == [([], [])] * len(tabs)


def column(table, name):
    place = table.locator("th").all_text_contents().index(name)
    return table.locator(f"tbody td:nth-child({place + 1})").all_text_contents()


def stored_counts(folder, job):
    (found,) = (one for one in jobs_in(folder) if one.record.name == job)
    return pd.read_csv(found.folder / "confusion_matrix.csv", dtype=str).to_numpy().ravel().tolist()


def shown_counts(page):
    figures = page.locator("#view figure[data-file='confusion_matrix.csv']").all()
    return [figure.locator("td").all_text_contents() for figure in figures]


def test_the_answer_is_on_the_first_screen_and_each_cost_setting_has_a_ranking(report):
    page = report("costs/report.html")
    assert "of the 2 rankings" in page.locator(".verdict").inner_text()
    box = page.locator(".verdict").bounding_box()
    assert box["y"] + box["height"] < 400
    assert page.locator("#rankings h3").all_text_contents() == ["costs=1:1", "costs=1:10"]
    explained = page.locator("#columns dt").all_text_contents()
    for table in page.locator("table.ranking").all():
        assert sorted(column(table, "job")) == ["knn", "lda", "qda"]
        assert table.locator("th").all_text_contents() == ["rank", "job", *explained]
        box = table.bounding_box()
        assert box["x"] + box["width"] <= 1280
    assert {"rejected", "accepted_error", "recall", "specificity", "time (s)"} <= set(explained)


def test_a_ranking_sorts_by_any_column_and_unfolds(report):
    page = report("ks/report.html")
    table = page.locator("table.ranking")
    assert table.locator("tbody tr:visible").count() == 20
    page.get_by_text("Show all 22 rows").click()
    assert table.locator("tbody tr:visible").count() == 22
    pairs = set(zip(column(table, "job"), column(table, "roc_auc"), strict=True))
    table.get_by_role("button", name="job").click()
    assert column(table, "job") == [f"k={k}" for k in range(1, 89, 4)]
    table.get_by_role("button", name=re.compile("roc_")).click()
    areas = column(table, "roc_auc")
    assert areas == sorted(areas, key=float) and len(set(areas)) > 5
    page.keyboard.press("Enter")
    assert column(table, "roc_auc") == areas[::-1]
    assert set(zip(column(table, "job"), column(table, "roc_auc"), strict=True)) == pairs


def test_any_job_is_one_click_away_and_two_stand_side_by_side(report, folder):
    page = report("costs/report.html")
    page.locator("table.ranking").nth(1).get_by_role("link", name="knn").click()
    knn, qda = (stored_counts(folder / "costs", name) for name in ("knn costs=1:10", "qda costs=1:1"))
    assert shown_counts(page) == [knn] and knn != qda
    assert 0 <= page.locator("#first").bounding_box()["y"] < 800
    page.select_option("#second", label="qda costs=1:1")
    assert shown_counts(page) == [knn, qda]
    pair = page.locator("#view figure[data-file='roc.png']")
    assert pair.locator(".owner").all_text_contents() == ["knn costs=1:10", "qda costs=1:1"]
    left, right = (figure.bounding_box() for figure in pair.all())
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
    assert len({image.get_attribute("src") for image in pair.locator("img").all()}) == 2
    pair.locator("img").first.click()
    assert pair.first.bounding_box()["width"] > 1.5 * left["width"]
    page.select_option("#second", "")
    assert shown_counts(page) == [knn]


def test_on_a_phone_the_page_fits_and_a_jobs_name_stays_in_view(report):
    page = report("costs/report.html", 390)
    page.select_option("#second", index=2)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    scroller = page.locator("#rankings .scroll").first
    assert scroller.evaluate("box => { box.scrollLeft = 10000; return box.scrollLeft }") > 200
    name, last = (scroller.locator(cell).first.bounding_box() for cell in ("td.job", "td:last-child"))
    assert 0 <= name["x"] < name["x"] + name["width"] <= last["x"] < last["x"] + last["width"] <= 390


def test_a_page_that_is_kept_small_says_what_it_lacks_and_keeps_every_jobs_counts(
    report, folder, monkeypatch
):
    monkeypatch.setattr(exhibits, "_PICTURE_BYTES", 200_000)
    jobs = jobs_in(folder / "ks")
    small = summary_files(jobs, verdict_on(jobs), "small", "prexp")["report.html"]
    assert len(small) < 0.4 * (folder / "ks/report.html").stat().st_size
    (folder / "small.html").write_bytes(small)
    page = report("small.html")
    lacking = [name for name in page.locator("#first option").all_text_contents() if "(no plots)" in name]
    assert f"the plots of {len(lacking)} jobs" in page.locator("#left-out").inner_text()
    assert page.locator("#view img").count() > 3
    page.select_option("#first", label="k=85 (no plots)")
    assert page.locator("#view img").count() == 0 and "ks/jobs/021" in page.locator("#lacks").inner_text()
    assert shown_counts(page) == [stored_counts(folder / "ks", "k=85")]
