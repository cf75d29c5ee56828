"""One job's results."""

import csv
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from prexp.core.errors import JobError, UsageError, suggestion
from prexp.core.record import JobRecord
from prexp.reports import summary
from prexp.reports.files import figure_of
from prexp.reports.page import notebook_view
from prexp.reports.ranking_tables import ranking_numbers
from prexp.reports.sweep_charts import curve_charts
from prexp.reports.sweep_files import RANKING
from prexp.results.dataframes import frame_of, stored_frame
from prexp.runner.summarising import tracebacks_of, verdict_on
from prexp.store.outputs import StoredJob, read_record
from prexp.store.predictions import read_predictions

MOST_PLOTS_SHOWN = 3
_MAIN_PLOTS = ("confusion_matrix", "roc", "pr", "fit", "residuals", "clusters")


@dataclass(frozen=True)
class Result:
    """One job. `record` has all else that is known of it: config, data, splits, versions.

    >>> result = prexp.run(["dataset=wine", "classifier=lda"])  # doctest: +SKIP
    >>> result.table("confusion_matrix")  # doctest: +SKIP
    >>> result.figure("roc").savefig("roc.pdf")  # doctest: +SKIP
    """

    run_id: str
    folder: Path
    record: JobRecord

    @property
    def metrics(self) -> dict[str, float]:
        """The means over the splits, and their spreads as NAME_std. One that is undefined is NaN."""
        return summary.metric_values(self.record, summary.metric_columns(self.record.metrics))

    @property
    def chosen(self) -> list[dict[str, object]]:
        """What nested selection chose in each split."""
        return self.record.chosen

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each test row."""
        return read_predictions(self._finished_job().folder).to_pandas()

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes."""
        if self.record.status != "FINISHED":
            return []
        return [RANKING, *self._stored_names(".csv")]

    @property
    def figures(self) -> list[str]:
        """The names that `figure` takes."""
        curves = [name.removesuffix(".png") for name in curve_charts(self.record)]
        return sorted({*self._stored_names(".png"), *curves})

    def table(self, name: str) -> pd.DataFrame:
        """One of the job's tables. Labels are text, as in the data."""
        job = self._finished_job()
        name = known_name(name, self.tables, "table")
        if name == RANKING:
            return frame_of(ranking_numbers(verdict_on([job]), {self.record.id: self.run_id}))
        path = job.folder / f"{name}.csv"
        try:
            return stored_frame(path.read_bytes())
        except (ValueError, csv.Error) as error:
            raise _damaged(path) from error

    def figure(self, name: str) -> Figure:
        """One of the job's plots, as a new Figure. It needs neither the data nor a fit."""
        path = self._finished_job().folder / f"{known_name(name, self.figures, 'figure')}.png"
        if not path.exists():
            # A job that was fetched from MLflow has no pictures, but its record has the main curves.
            return figure_of(curve_charts(self.record)[path.name])
        try:
            return figure_of(path.read_bytes())
        except (OSError, zlib.error) as error:
            raise _damaged(path) from error

    def stored_job(self) -> StoredJob:
        """The job as it is on disk, after a check that a later run has not taken the folder."""
        found = read_record(self.folder)
        if not isinstance(found, JobRecord) or found.id != self.record.id:
            raise UsageError(
                f"{self.folder} no longer holds run {self.run_id[:8]}. A later run in the same folder moves "
                f'it into outputs/. Open it again with prexp.load("{self.run_id}").'
            )
        return StoredJob(found, self.folder)

    def _finished_job(self) -> StoredJob:
        if self.record.status != "FINISHED":
            raise JobError(f"{self.record.name} has no results, as it failed: {self.record.error}")
        return self.stored_job()

    def _stored_names(self, suffix: str) -> list[str]:
        return sorted(path.stem for path in self.stored_job().folder.glob(f"[!.]*{suffix}"))

    def __repr__(self) -> str:
        rank = self.record.rank
        outcome: str = self.record.status
        if rank in self.record.metrics:
            value = self.record.metrics[rank]
            outcome = f"{rank} undefined" if value is None else f"{rank} {value:.4g}"
        return f"<Result {self.record.name}: {outcome}, run {self.run_id[:8]}>"

    def _repr_html_(self) -> str:
        job = self.stored_job()
        stored = self._stored_names(".png")
        main = [name for name in _MAIN_PLOTS if name in stored][:MOST_PLOTS_SHOWN]
        return notebook_view(
            f"{self.record.name} (run {self.run_id[:8]})",
            verdict_on([job]),
            images={name: (self.folder / f"{name}.png").read_bytes() for name in main},
            contents={".table(NAME):": self.tables, ".figure(NAME):": self.figures},
            tracebacks=tracebacks_of([job]),
        )


def _damaged(path: Path) -> UsageError:
    return UsageError(f"{path} is damaged or has been edited. Restore it from MLflow, or run the job again.")


def known_name(given: str, names: Sequence[str], noun: str, hint: str = "") -> str:
    """The name of a table or figure, which may be given with its file's suffix."""
    for name in (given, str(given).removesuffix(".csv").removesuffix(".png")):
        if name in names:
            return name
    choices = suggestion(str(given), names) if names else f"There are no {noun}s."
    raise UsageError(f"There is no {noun} '{given}'. {choices} {hint}".strip())
