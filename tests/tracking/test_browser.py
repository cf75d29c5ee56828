"""The printed links, followed in Chromium. If MLflow's UI has changed, mend prexp/tracking/internals.py."""

import re
import shlex

import pytest
from browser_support import chromium, opened
from mlflow_support import mlflow_server
from operations_support import PREXP, QUICK, free_port, latest_jobs, ok, started

from prexp.tracking.address import sqlite_uri

pytestmark = pytest.mark.slow

FUSSY = """
from sklearn.neighbors import KNeighborsClassifier

class Fussy(KNeighborsClassifier):
    def fit(self, X, y):
        if self.n_neighbors == 4:
            raise ValueError("4 is <b>even</b> & *may* [tie](here)")
        return super().fit(X, y)
"""
COSTS = ["cost.labels=[benign,malignant]", "cost.matrix=[[0,1],[1,0]],[[0,1],[50,0]],[[0,1],[5,0]]"]


@pytest.fixture(scope="module")
def browser():
    with chromium() as started_browser:
        yield started_browser


def way_in(output):
    return re.search(r"^MLflow: +(.*)", output, re.MULTILINE)[1]


def names_in_table(page):
    """From the top down."""
    links = page.get_by_role("gridcell").get_by_role("link")
    links.first.wait_for()
    return [link.inner_text() for link in sorted(links.all(), key=lambda link: link.bounding_box()["y"])]


def is_in_view(page, locator):
    locator.wait_for()
    return locator.evaluate(
        """element => {
            const box = element.getBoundingClientRect();
            const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
            return element.contains(top);
        }"""
    )


def traces_of(page, kind):
    """What the first chart of this kind plots, once it is drawn."""
    found = """kind => [...document.querySelectorAll('.js-plotly-plot')]
        .map(plot => plot.data).find(traces => traces?.[0]?.type.startsWith(kind))"""
    return page.wait_for_function(found, arg=kind).json_value()


def show_charts(page):
    """One click."""
    page.get_by_role("radiogroup").first.locator("label").nth(1).click()


def compare_all(page):
    """Two clicks. Gives each axis of the plot, with its values."""
    page.get_by_role("checkbox", name="Select all runs").click()
    page.get_by_text("Compare", exact=True).click()
    page.get_by_text("Parallel Coordinates Plot").wait_for()
    return page.wait_for_function(
        """() => {
            const labels = [...document.querySelectorAll('.parcoords .label, .axis-title')];
            return labels.length && labels.map(label => label.textContent);
        }"""
    ).json_value()


def pictures_side_by_side(page, count):
    page.get_by_text("Each job").evaluate("title => title.scrollIntoView()")
    pictures = page.get_by_role("row").filter(has_text="confusion_matrix").locator("img")
    pictures.nth(count - 1).wait_for()
    page.wait_for_function("picture => picture.naturalWidth", arg=pictures.first.element_handle())
    return len({round(picture.bounding_box()["x"]) for picture in pictures.all()}) == count


def test_the_embedded_store(browser, command, study, own_store):
    (study / "fussy.py").write_text(FUSSY)
    sweep = ["-m", "dataset=wine", "classifier._target_=fussy.Fussy", *QUICK, "metric=standard"]
    output = command(*sweep, "+classifier.n_neighbors=80,4,1,9", "hydra.sweep.dir=mine").stdout
    records = [job.record for job in latest_jobs(study) if not job.record.error]
    ok(command(*sweep, "+classifier.n_neighbors=2,3"))
    with started(*PREXP, *shlex.split(way_in(output))[1:], "--port", free_port()) as ui:
        jobs_link, verdict_link = (ui.stdout.readline().split()[-1] for _ in range(2))
        with opened(browser, jobs_link) as tab:
            page = tab.page
            best_first = [record.name for record in sorted(records, key=lambda one: -one.metrics["accuracy"])]
            assert names_in_table(page) == [*best_first, "n_neighbors=4"]
            for column in ("accuracy", "classifier.n_neighbors"):
                assert is_in_view(page, page.get_by_role("columnheader", name=column, exact=True).last)
            failed = page.get_by_role("link", name="n_neighbors=4").get_attribute("href")

            show_charts(page)
            points = {
                point
                for trace in traces_of(page, "scatter")
                for point in zip(trace["x"], trace["y"], strict=True)
            }
            assert points == {(*record.varied.values(), record.metrics["accuracy"]) for record in records}
            assert pictures_side_by_side(page, 3)
            axes = compare_all(page)
            assert (axes[0], axes[-1]) == ("Swept/classifier.n_neighbors", "Ranked by/accuracy")

            page.goto(verdict_link)
            ranking = page.get_by_role("table").filter(has_text="95% interval")
            assert best_first[0] in ranking.get_by_role("row").nth(1).inner_text()
            assert "<0.001" in ranking.inner_text().split()
            page.goto(jobs_link.partition("#")[0] + failed)
            page.get_by_text(
                "Failed: ValueError: 4 is <b>even</b> & *may* [tie](here)", exact=True
            ).wait_for()
            assert not tab.errors


def test_a_server(browser, command, study, team):
    port = free_port()
    team.create_experiment("theirs", "mlflow-artifacts:/theirs")
    sweep = ["-m", "dataset=breast_cancer", "classifier=lda", *COSTS, *QUICK, "metric=standard"]
    store = f"tracking.uri=http://127.0.0.1:{port}"
    with mlflow_server(sqlite_uri(study / "team.db"), study / "on_server", port):
        own, theirs = (
            way_in(ok(command(*sweep, store, f"tracking.experiment={name}"))) for name in ("own", "theirs")
        )
        assert theirs in ok(command("ui", store))
        costs = {job.record.name: job.record.metrics["expected_cost"] for job in latest_jobs(study)}
        cheapest_first = ["costs=1:1", "costs=1:5", "costs=1:50"]
        with opened(browser, own) as tab:
            page = tab.page
            assert names_in_table(page) == cheapest_first
            for column in ("expected_cost", "Swept/cost.matrix"):
                assert is_in_view(page, page.get_by_role("columnheader", name=column, exact=True).last)
            show_charts(page)
            assert sorted(cost for bars in traces_of(page, "bar") for cost in bars["x"]) == sorted(
                costs.values()
            )
            assert pictures_side_by_side(page, 3)

            # In another's experiment prexp saves no view, and the browser still has the last one's filter.
            page.goto(theirs)
            page.reload()
            assert names_in_table(page) == cheapest_first
            axes = compare_all(page)
            assert (axes[0], axes[-1]) == ("Swept/cost.matrix", "Ranked by/expected_cost")
            assert not tab.errors
    assert not team.get_experiment_by_name("theirs").tags.keys() - {"mlflow.experimentKind"}
