"""report.html, one file that holds a whole sweep, and the short form of it that a notebook shows."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

from jinja2 import Template

from prexp.comparison.verdict import Verdict
from prexp.reports import summary
from prexp.reports.displays import Table
from prexp.reports.png_data import without_data
from prexp.reports.tables import as_text, csv_cells

# A notebook's file holds each cell's output, so that output is kept short.
_MOST_ROWS, _MOST_LINES = 15, 8
_MANY_DIGITS = re.compile(r"-?\d+\.\d{5,}(e[-+]\d+)?")


def report_page(
    title: str,
    command: str,
    verdict: Verdict,
    sections: Mapping[str, Mapping[str, bytes]],
    metric: str | None = None,
    tracebacks: Mapping[str, str] | None = None,
) -> str:
    """`sections` gives the PNG and CSV files to show under each heading."""
    records = verdict.records
    return _template("report.html").render(
        title=title,
        command=command,
        sentences=verdict.sentences,
        context=summary.context(records),
        failures=summary.failures(records, tracebacks),
        cautions=summary.cautions(records, metric),
        table=summary.ranking_table(verdict),
        sections={heading: _shown(contents) for heading, contents in sections.items() if contents},
        versions=records[0].versions if records else {},
    )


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
    ranking = summary.ranking_table(verdict, differences=False)
    return _template("notebook.html").render(
        title=title,
        sentences=summary.abridged(verdict.sentences, _MOST_LINES, "in .verdict"),
        context=summary.abridged(summary.context(records), _MOST_LINES, "in the jobs' records"),
        failures=summary.abridged(
            summary.failures(records, tracebacks), _MOST_LINES, "in the column 'error'"
        ),
        cautions=summary.abridged(summary.cautions(records, metric), _MOST_LINES, "in the jobs' records"),
        table=Table(ranking.header, ranking.rows[:_MOST_ROWS]),
        rows_left=max(0, len(ranking.rows) - _MOST_ROWS),
        images=_encoded(images),
        contents=contents,
    )


@cache
def _template(name: str) -> Template:
    template = Template(files("prexp.reports").joinpath(name).read_text("utf-8"), autoescape=True)
    template.globals["as_text"] = as_text
    return template


def _shown(contents: Mapping[str, bytes]) -> tuple[dict[str, Table], dict[str, str]]:
    """The tables among some files, and the images."""
    tables = {name: _table(content) for name, content in contents.items() if name.endswith(".csv")}
    return tables, _encoded({name: content for name, content in contents.items() if name not in tables})


def _table(content: bytes) -> Table:
    header, *rows = csv_cells(content)
    return Table(header, [[_figure(cell) for cell in row] for row in rows])


def _figure(cell: str) -> str | float:
    """A figure with many digits is a number, to be rounded. Any other cell stays as it was written."""
    return float(cell) if _MANY_DIGITS.fullmatch(cell) else cell


def _encoded(images: Mapping[str, bytes]) -> dict[str, str]:
    return {name: b64encode(without_data(png)).decode() for name, png in images.items()}
