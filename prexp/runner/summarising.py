"""The verdict on stored jobs, and the files that sum them up."""

from collections.abc import Mapping, Sequence

import numpy as np
from pyarrow import parquet

from prexp.comparison.verdict import Verdict, verdict
from prexp.core.memo import Memo
from prexp.core.record import JobRecord
from prexp.reports import summary, tables
from prexp.reports.files import rendered
from prexp.reports.page import report_page
from prexp.store.outputs import PREDICTIONS, StoredJob

RESULTS, REPORT = "results.csv", "report.html"
_JOBS_PICTURED = 3


def verdict_on(jobs: Sequence[StoredJob], metric: str | None = None) -> Verdict:
    folders = {job.record.id: job.folder for job in jobs}

    def losses(record: JobRecord) -> tuple[np.ndarray | None, np.ndarray | None]:
        if not (path := folders[record.id] / PREDICTIONS).exists():
            return None, None
        with parquet.ParquetFile(path) as file:
            table = file.read(["loss", "group"])
        loss, group = (
            table[name].to_numpy() if name in table.column_names else None for name in ("loss", "group")
        )
        return loss, group

    return verdict([job.record for job in jobs], losses, metric)


def results_file(jobs: Sequence[StoredJob], run_ids: Mapping[str, str]) -> dict[str, bytes]:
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
    """`shows_rows`: the page may hold pictures of the data's rows, as one for a tracking server may not."""
    plots = {name: rendered(display, Memo(0)) for name, display in summary.sweep_displays(found).items()}
    sections, by_id = {"Across the jobs": plots}, {job.record.id: job for job in jobs}
    for contest in found.contests[:_JOBS_PICTURED]:
        best = by_id[contest.standings[0].record.id]
        sections[("The best job: " if len(contest.standings) > 1 else "") + best.record.name] = {
            path.name: path.read_bytes()
            for path in sorted(best.folder.glob("*.png"))
            if shows_rows or path.name not in best.record.local_files
        }
    ranking = summary.ranking_table(found)
    return plots | {
        REPORT: report_page(title, command, found, sections, metric).encode(),
        "ranking.csv": tables.csv_bytes(ranking.header, ranking.rows),
        "ranking.md": tables.markdown(ranking).encode(),
        "ranking.tex": tables.latex(ranking).encode(),
    }
