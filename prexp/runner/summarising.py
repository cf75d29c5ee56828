"""The verdict on stored jobs, and the files that sum them up."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from prexp.comparison.verdict import Verdict, renamed, verdict
from prexp.core.errors import UsageError, suggestion
from prexp.core.memo import Memo
from prexp.core.record import JobRecord
from prexp.reports import summary, tables
from prexp.reports.files import rendered
from prexp.reports.page import report_page
from prexp.reports.sweep_charts import sweep_displays
from prexp.store.damage import DamageError
from prexp.store.outputs import TRACEBACK, StoredJob
from prexp.store.predictions import damaged_predictions, read_predictions

RESULTS, REPORT = "results.csv", "report.html"
_JOBS_PICTURED = 3


def comparable(jobs: Iterable[StoredJob], metric: str | None = None) -> list[StoredJob]:
    """Each job once. Those of several sweeps are numbered anew, and named after what differs among them."""
    unique = list({job.record.id: job for job in jobs}.values())
    if damaged := damaged_predictions(unique):
        raise DamageError.of(damaged)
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


def verdict_on(jobs: Sequence[StoredJob], metric: str | None = None) -> Verdict:
    """By `metric`, or else by the metric that each job names."""
    folders = {job.record.id: job.folder for job in jobs}

    def losses(record: JobRecord) -> tuple[np.ndarray | None, np.ndarray | None]:
        table = read_predictions(folders[record.id], ["loss", "group"])
        columns = {name: table[name].to_numpy() for name in table.column_names}
        return columns.get("loss"), columns.get("group")

    return verdict([job.record for job in jobs], losses, metric)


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
    sections = {"Across the jobs": plots}
    by_id = {job.record.id: job for job in jobs}
    for ranking in found.rankings[:_JOBS_PICTURED]:
        best = by_id[ranking.standings[0].record.id]
        heading = f"The best job: {best.record.name}" if len(ranking.standings) > 1 else best.record.name
        sections[heading] = {
            path.name: path.read_bytes()
            for path in sorted(best.folder.glob("*.png"))
            if shows_rows or path.name not in best.record.local_files
        }
    table = summary.ranking_table(found)
    return plots | {
        REPORT: report_page(title, command, found, sections, metric, tracebacks_of(jobs)).encode(),
        "ranking.csv": tables.csv_bytes(table.header, table.rows),
        "ranking.md": tables.markdown(table).encode(),
        "ranking.tex": tables.latex(table).encode(),
    }
