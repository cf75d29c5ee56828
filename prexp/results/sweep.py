"""The results of several jobs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Self

import pandas as pd
from matplotlib.figure import Figure

from prexp.comparison.verdict import Verdict
from prexp.core.errors import UsageError, counted, listing, suggestion
from prexp.core.memo import Memo
from prexp.reports import summary
from prexp.reports.files import figure_of, rendered
from prexp.reports.page import notebook_view
from prexp.reports.paper import paper_numbers
from prexp.reports.ranking_tables import ranking_numbers
from prexp.reports.sweep_charts import sweep_displays
from prexp.reports.sweep_files import DATA_SETS, RANKING
from prexp.results.dataframes import frame_of
from prexp.results.result import MOST_PLOTS_SHOWN, Result, known_name
from prexp.runner.summarising import tracebacks_of
from prexp.store.outputs import StoredJob

_OF_A_JOB = "Each job has its own: see .best and .result(JOB), or prexp plot --job NAME."


class Sweep(pd.DataFrame):
    """A DataFrame with a row for each job, as in results.csv. A slice or copy of it is a plain DataFrame.

    Its `attrs` hold the verdict and the folder, as text.

    >>> sweep = prexp.sweep(["dataset=wine", "classifier.k=1,5,15"])  # doctest: +SKIP
    >>> sweep.table("ranking")  # doctest: +SKIP
    >>> sweep.best.figure("confusion_matrix")  # doctest: +SKIP
    """

    # pandas takes these for attributes and not columns, and pickles them.
    _metadata: ClassVar[list[str]] = ["_results", "_verdict", "_metric"]
    _results: list[Result]
    _verdict: Verdict
    _metric: str | None

    @classmethod
    def of(
        cls,
        jobs: Sequence[StoredJob],
        verdict: Verdict,
        run_ids: Mapping[str, str],
        folder: Path | None,
        metric: str | None = None,
    ) -> Self:
        """`run_ids` has MLflow's id for each record that it holds. `metric` is what the verdict went by."""
        table = summary.results_table(verdict.records, run_ids)
        sweep = cls(table.rows, columns=table.header)
        sweep.attrs = {"verdict": " ".join(verdict.sentences), "folder": str(folder) if folder else None}
        sweep._results = [
            Result(run_ids.get(record.id, record.id), job.folder, record)
            for job, record in zip(jobs, verdict.records, strict=True)
        ]
        sweep._verdict = verdict
        sweep._metric = metric
        return sweep

    @property
    def verdict(self) -> str:
        """Which job is best, and whether that is more than chance."""
        return " ".join(self._verdict.sentences)

    @property
    def results(self) -> list[Result]:
        """Each job's Result, in the sweep's order."""
        return list(self._results)

    @property
    def best(self) -> Result:
        """The job that ranks first. The verdict says whether its lead is significant.

        Where seeds are pooled, it is the job of the lowest seed.
        """
        firsts = [ranking.standings[0].record for ranking in self._verdict.rankings]
        if not firsts:
            raise UsageError("No job is ranked: each has failed, or its ranking metric is undefined.")
        if len(firsts) > 1:
            raise UsageError(
                f"These jobs form {len(firsts)} rankings, as their data, splits, costs or metrics differ. "
                f"Their first jobs are {listing((one.name for one in firsts), 6)}. Name one: .result(NAME)."
            )
        return next(result for result in self._results if result.record.id == firsts[0].id)

    def result(self, job: int | str) -> Result:
        """The Result of the job that has this value in the column `job`, `name` or `run_id`."""
        for result in self._results:
            if job in (result.record.position, result.record.name, result.run_id):
                return result
        names = [result.record.name for result in self._results]
        raise UsageError(f"There is no job '{job}'. {suggestion(str(job), names)}")

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes."""
        names = [RANKING, "results"]
        return [*names, DATA_SETS] if self._verdict.across else names

    @property
    def figures(self) -> list[str]:
        """The names that `figure` takes."""
        return [name.removesuffix(".png") for name in sweep_displays(self._verdict)]

    def table(self, name: str) -> pd.DataFrame:
        """The ranking, the results of all the jobs, or a row for each data set, as a plain DataFrame."""
        run_ids = {result.record.id: result.run_id for result in self._results}
        name = known_name(name, self.tables, "table", _OF_A_JOB)
        if name == DATA_SETS and self._verdict.across:
            return frame_of(paper_numbers(self._verdict.across))
        if name == RANKING:
            return frame_of(ranking_numbers(self._verdict, run_ids))
        return frame_of(summary.results_table(self._verdict.records, run_ids))

    def figure(self, name: str) -> Figure:
        """One of the plots across the jobs, as a new Figure."""
        name = known_name(name, self.figures, "figure", _OF_A_JOB)
        return figure_of(sweep_displays(self._verdict)[f"{name}.png"])

    def _repr_html_(self) -> str:
        displays = {name.removesuffix(".png"): one for name, one in sweep_displays(self._verdict).items()}
        main = list(displays)[:MOST_PLOTS_SHOWN]
        data = dict.fromkeys(result.record.data.name for result in self._results)
        return notebook_view(
            f"{counted(len(self._results), 'job')} on {listing(data, 3)}",
            self._verdict,
            images={name: rendered(displays[name], Memo(0)) for name in main},
            contents={".table(NAME):": self.tables, ".figure(NAME):": list(displays)},
            metric=self._metric,
            tracebacks=tracebacks_of(StoredJob(result.record, result.folder) for result in self._results),
        )
