"""The verdict on stored jobs, and the files that sum them up."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from prexp.comparison.evidence import Reader
from prexp.comparison.rankings import Question, with_metric
from prexp.comparison.verdict import Verdict, renamed, verdict
from prexp.core.errors import UsageError, suggestion
from prexp.core.memo import Memo
from prexp.reports import summary, tables
from prexp.reports.files import rendered
from prexp.reports.page import Occasion, report_page
from prexp.reports.sweep_charts import sweep_displays
from prexp.reports.sweep_files import table_files
from prexp.store.damage import DamageError
from prexp.store.outputs import TRACEBACK, StoredJob
from prexp.store.predictions import damaged_predictions, read_predictions

RESULTS, REPORT = "results.csv", "report.html"


def comparable(jobs: Iterable[StoredJob], metric: str | None = None) -> list[StoredJob]:
    """Each job once. Those of several sweeps are numbered anew, and named after what differs among them."""
    unique = list({job.record.id: job for job in jobs}.values())
    if damaged := damaged_predictions(unique):
        raise DamageError.of(damaged)
    if metric:
        read = _reader(unique)
        unique = [replace(job, record=with_metric(job.record, metric, read)) for job in unique]
    metrics = {name for job in unique for name in job.record.metrics}
    if metric and metric not in metrics:
        raise UsageError(f"These jobs have no metric '{metric}'. {suggestion(metric, sorted(metrics))}")
    if len({job.record.sweep for job in unique}) == 1:
        return unique
    records = renamed([job.record for job in unique])
    return [
        replace(job, record=record.model_copy(update={"position": position}))
        for position, (job, record) in enumerate(zip(unique, records, strict=True))
    ]


def tracebacks_of(jobs: Iterable[StoredJob]) -> dict[str, str]:
    """Where each failed job's traceback is, by the id of its record."""
    here = Path.cwd()
    paths = {job.record.id: job.folder / TRACEBACK for job in jobs if job.record.status == "FAILED"}
    return {
        record_id: str(path.relative_to(here) if path.is_relative_to(here) else path)
        for record_id, path in paths.items()
        if path.exists()
    }


def verdict_on(
    jobs: Sequence[StoredJob],
    metric: str | None = None,
    control: str | None = None,
    test: str | None = None,
    names: Mapping[str, str] | None = None,
) -> Verdict:
    """By `metric`, or else by the metric that each job names; against `control`, or else the best job.

    `names` are the user's own for methods and data sets, by prexp's.
    """
    return verdict([job.record for job in jobs], _reader(jobs), Question(metric, control, test, names or {}))


def _reader(jobs: Sequence[StoredJob]) -> Reader:
    folders = {job.record.id: job.folder for job in jobs}
    return lambda record, columns: read_predictions(folders[record.id], columns)


def results_file(jobs: Sequence[StoredJob], run_ids: Mapping[str, str]) -> dict[str, bytes]:
    """results.csv. `run_ids` has MLflow's id for each record that it holds."""
    table = summary.results_table([job.record for job in jobs], run_ids)
    return {RESULTS: tables.csv_bytes(table.header, table.rows)}


def summary_files(
    jobs: Sequence[StoredJob],
    found: Verdict,
    title: str,
    command: str,
    metric: str | None = None,
    shows_rows: bool = True,
) -> dict[str, bytes]:
    """The plots across the jobs, the ranking and report.html.

    `shows_rows`: the page may hold pictures of the data's rows, as one for a tracking server may not.
    """
    plots = {name: rendered(display, Memo(0)) for name, display in sweep_displays(found).items()}
    by_id = {job.record.id: job for job in jobs}

    def files_of(record_id: str) -> list[Path]:
        job = by_id[record_id]
        hidden = [] if shows_rows else job.record.local_files
        return [path for path in job.folder.iterdir() if path.name not in hidden and path.name[0] != "."]

    folders = {job.record.id: "/".join(job.folder.parts[-3:]) for job in jobs}
    hides_rows = not shows_rows and any(job.record.local_files for job in jobs)
    occasion = Occasion(title, command, metric, tracebacks_of(jobs), folders, hides_rows)
    return plots | table_files(found) | {REPORT: report_page(occasion, found, plots, files_of).encode()}
