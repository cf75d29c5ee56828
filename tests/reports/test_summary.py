import shutil
from pathlib import Path

import pytest

from prexp.reports import summary, terminal
from prexp.reports.ranking_tables import ranking_table
from prexp.reports.sweep_charts import sweep_displays
from prexp.runner.summarising import summary_files, tracebacks_of, verdict_on
from prexp.store.outputs import StoredJob, jobs_in

(FORMAT_1,) = Path(__file__).parents[1].glob("store/format_1/outputs/2*")


@pytest.fixture
def job(study):
    """A stored job, with some of its record changed."""
    stored = jobs_in(FORMAT_1)[0]

    def changed(position, **fields):
        folder = shutil.copytree(stored.folder, study / "jobs" / f"{position:03d}")
        own = {"id": str(position), "position": position, "name": f"job{position}"}
        return StoredJob(stored.record.model_copy(update=own | fields), folder)

    return changed


def test_jobs_with_different_positive_classes_are_told_apart(job):
    def alone(position):
        """Ranked by a metric of its own, so that its predictions are not read."""
        return {"rank": f"own{position}", "metrics": {f"own{position}": 1.0}}

    jobs = [
        job(position, positive=positive, curves={"pr": ([0, 1], [1, position / 10])}, **alone(position))
        for position, positive in enumerate(["good", "bad", "good"])
    ]
    lines = summary.context([one.record for one in jobs])
    assert "The positive class is 'good' for job0, job2." in lines
    assert "The positive class is 'bad' for job1." in lines
    charts = [chart for name, chart in sweep_displays(verdict_on(jobs)).items() if name.startswith("pr")]
    assert {chart.title: [series.label for series in chart.series] for chart in charts} == {
        "Precision and recall for 'good'": ["job0", "job2"],
        "Precision and recall for 'bad'": ["job1"],
    }


def test_a_failure_shows_its_frames_and_where_the_rest_is(job, capsys):
    error = "KeyError: 3\n  mine.py, line 7, in <lambda>\n    return table[red]"
    jobs = [job(0), job(1, status="FAILED", error=error, metrics={}, spreads={})]
    jobs.append(job(2, status="FAILED", error="It was killed.", metrics={}, spreads={}))
    (jobs[1].folder / "traceback.txt").write_text("all of it")
    text = f"FAILED job1: {error}\n  The whole traceback is in {Path('jobs/001/traceback.txt')}"
    terminal.show_verdict(verdict_on(jobs), tracebacks=tracebacks_of(jobs))
    assert capsys.readouterr().out.endswith(f"{text}\nFAILED job2: It was killed.\n")
    page = summary_files(jobs, verdict_on(jobs), "title", "prexp")["report.html"].decode()
    assert f"<pre>{text.replace('<lambda>', '&lt;lambda&gt;')}</pre>" in page


def test_no_metric_takes_another_columns_name(job):
    metrics = {"f1_std": 1.0, "f1": 2.0, "error": 3.0, "cost": 4.0, "p": 5.0, "test_rows": 60.0}
    spreads = {"f1": 6.0, "error": 7.0}
    one = job(0, metrics=metrics, spreads=spreads, varied={"cost": "balanced"}, rank="p")
    table = summary.results_table([one.record], {})
    row = dict(zip(table.header, table.rows[0], strict=True))
    assert len(row) == len(table.header)
    assert [row[name] for name in ("f1", "f1_std", "metric/f1_std")] == [2, 6, 1]
    assert [row[name] for name in ("error", "metric/error", "metric/error_std")] == [None, 3, 7]
    assert [row[name] for name in ("cost", "metric/cost")] == ["balanced", 4]
    assert any("'metric/error'" in line for line in summary.context([one.record]))
    ranking = ranking_table(verdict_on([one]))
    assert ranking.rows[0][ranking.header.index("metric/p")] == 5


def test_the_ranking_says_which_metric_ranks_each_job_where_they_differ(job):
    metrics = {"roc_auc": 0.75, "accuracy": 0.5, "test_rows": 60.0}
    jobs = [job(0, rank="roc_auc", metrics=metrics), job(1, rank="accuracy", metrics=metrics)]
    table = ranking_table(verdict_on(jobs))
    assert [row[table.header.index("ranked by")] for row in table.rows] == ["roc_auc", "accuracy"]
