"""report.html, one file that holds a whole sweep, and the short form of it that a notebook shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

from jinja2 import Environment, Template

from prexp.comparison.sentences import on_rivals
from prexp.comparison.verdict import Verdict
from prexp.core.record import JobRecord
from prexp.core.settings import name_key
from prexp.reports import paper, summary
from prexp.reports.answer import answer, firsts_table
from prexp.reports.displays import Marked, Table
from prexp.reports.exhibits import Exhibits, JobFiles, pictures
from prexp.reports.glossary import column_meanings
from prexp.reports.methods import methods_section, on_reuse
from prexp.reports.ranking_tables import leading_metrics, ranking_table, sections
from prexp.reports.sweep_charts import MOST_DATA_SETS
from prexp.reports.tables import as_text

# A notebook's file holds each cell's output, so that output is kept short.
_MOST_ROWS, _MOST_LINES = 15, 8
_MOST_JOBS, _MOST_RANKINGS, _MOST_NOTES = 1000, 100, 30


@dataclass(frozen=True)
class Occasion:
    """What a report is about, besides its verdict."""

    title: str
    command: str
    metric: str | None = None  # the one that was asked for, in the place of each job's own
    tracebacks: Mapping[str, str] = field(default_factory=dict)
    folders: Mapping[str, str] = field(default_factory=dict)  # where each job's files are, by its id
    hides_rows: bool = False  # whether files that show rows of the data are left out


def report_page(occasion: Occasion, verdict: Verdict, plots: Mapping[str, bytes], files_of: JobFiles) -> str:
    """`plots` are those across the jobs."""
    records, found = verdict.records, sections(verdict, seconds=True)
    shown = found[:_MOST_RANKINGS]
    jobs = _by_merit(verdict)[:_MOST_JOBS]
    contested = [section for section in shown if section.ranking]
    return _template("report.html").render(
        occasion=occasion,
        answer=answer(verdict, found),
        remarks=verdict.remarks,
        paper=verdict.across and (paper.paper_table(verdict.across), paper.paper_caption(verdict.across)),
        firsts=firsts_table(contested) if len(contested) > 1 else None,
        failures=summary.failures(records, occasion.tracebacks),
        cautions=summary.cautions(records, occasion.metric),
        methods=methods_section(records, verdict.names),
        positives=summary.positive_lines(records),
        notes=summary.abridged(summary.notes(records), _MOST_NOTES, "in the jobs' records"),
        key=list(name_key(records).items())[:_MOST_RANKINGS],
        sections=shown,
        sections_left=len(found) - len(shown),
        most_rows=_MOST_JOBS // max(1, len(shown)),
        costs_differ=len({record.costs for record in records}) > 1,
        on_rivals=on_rivals,
        meanings=column_meanings(name for section in shown for name in section.table.header),
        plots=pictures(plots),
        data_sets_left=len({one.data.name for one in records}) - MOST_DATA_SETS,
        most_data_sets=MOST_DATA_SETS,
        jobs=jobs,
        jobs_left=sum(record.status == "FINISHED" for record in records) - len(jobs),
        exhibits=Exhibits([job.id for job in jobs], files_of, leading_metrics(verdict)),
        versions=records[0].versions if records else {},
        style=_text_of("report.css"),
        script=_text_of("report.js"),
    )


def _by_merit(verdict: Verdict) -> list[JobRecord]:
    """The finished jobs. Those that are in no ranking come last."""
    finished = {record.id: record for record in verdict.records if record.status == "FINISHED"}
    ranked = [record.id for record in verdict.best_first]
    return [finished[job_id] for job_id in dict.fromkeys([*ranked, *finished])]


def notebook_view(
    title: str,
    verdict: Verdict,
    images: Mapping[str, bytes],
    contents: Mapping[str, Sequence[str]],
    metric: str | None = None,
    tracebacks: Mapping[str, str] | None = None,
) -> str:
    """HTML to go inside another page. `contents` lists what else there is, such as the names of tables."""
    records = verdict.records
    ranking = ranking_table(verdict, differences=False)
    return _template("notebook.html").render(
        title=title,
        sentences=summary.abridged(verdict.sentences, _MOST_LINES, "in .verdict"),
        context=summary.abridged(summary.context(records), _MOST_LINES, "in the jobs' records"),
        reuse=" ".join(on_reuse(records)),
        failures=summary.abridged(
            summary.failures(records, tracebacks), _MOST_LINES, "in the column 'error'"
        ),
        cautions=summary.abridged(summary.cautions(records, metric), _MOST_LINES, "in the jobs' records"),
        table=Table(ranking.header, ranking.rows[:_MOST_ROWS]),
        rows_left=max(0, len(ranking.rows) - _MOST_ROWS),
        images={one.file: one.picture for one in pictures(images)},
        contents=contents,
    )


@cache
def _template(name: str) -> Template:
    environment = Environment(autoescape=True)
    environment.globals["as_text"] = as_text
    environment.tests["marked"] = lambda cell: isinstance(cell, Marked)
    return environment.from_string(_text_of(name))


def _text_of(name: str) -> str:
    return files("prexp.reports").joinpath(name).read_text("utf-8")
