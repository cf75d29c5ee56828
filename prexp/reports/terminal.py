"""What a run prints. Nothing is read as markup, and no control character reaches the terminal."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from prexp.comparison.verdict import Verdict
from prexp.core.errors import counted
from prexp.core.secrets import redacted
from prexp.reports import summary
from prexp.reports.displays import Marked, Table
from prexp.reports.glossary import column_meanings
from prexp.reports.paper import paper_caption, paper_table
from prexp.reports.ranking_tables import sections
from prexp.reports.tables import as_text

_MOST_ROWS, _MOST_RANKINGS, _MOST_SENTENCES = 36, 6, 8


def _plain(text: str, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", redacted(text)), style)


def say(lines: Sequence[str], style: str = "") -> None:
    """Prints the lines, in one of Rich's styles."""
    console = Console(soft_wrap=True)
    for line in lines:
        console.print(_plain(line, style))


def show_table(table: Table) -> None:
    """Prints the table, with its numbers rounded."""
    cells = [[as_text(cell) for cell in row] for row in table.rows]
    header = table.header
    if sys.stdout.isatty() and _width(header, cells) > Console().width:
        header = [re.sub("(?<=[_ ])(?=[^_ ]*$)", "\n", name) for name in header]
    drawn = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    for name in header:
        drawn.add_column(_plain(name), no_wrap=True)
    for place, (row, texts) in enumerate(zip(table.rows, cells, strict=True), 1):
        styles = ["bold" if isinstance(cell, Marked) and cell.is_best else "" for cell in row]
        drawn.add_row(*map(_plain, texts, styles), end_section=place == len(cells) - table.footer_rows)
    # A line that the terminal wraps is better than a figure that is cut.
    Console(width=_width(header, cells)).print(drawn)


def _width(header: Sequence[str], cells: Sequence[Sequence[str]]) -> int:
    columns = zip(header, *cells, strict=True)
    return sum(2 + max(cell_len(line) for text in column for line in text.split("\n")) for column in columns)


def _show_rankings(verdict: Verdict, whole: bool) -> None:
    found = sections(verdict, 3 if whole or Console().width >= 110 else 2, differences=whole)
    shown = found if whole else found[:_MOST_RANKINGS]
    for section in shown:
        rows = section.table.rows if whole else section.table.rows[: _MOST_ROWS // len(shown)]
        say([section.heading] if section.heading else [], "bold")
        show_table(Table(section.table.header, rows))
        if left := len(section.rows) - len(rows):
            say([f"... and {left:,} more, in ranking.csv"], "dim")
        say([*filter(None, [section.note]), ""], "dim")
    if len(shown) < len(found):
        say([f"... and {counted(len(found) - len(shown), 'more ranking')}, in report.html", ""], "dim")
    meanings = column_meanings(name for section in shown for name in section.table.header)
    say([*(f"{name}: {meaning}" for name, meaning in meanings.items()), ""], "dim")
    if verdict.across:
        show_table(paper_table(verdict.across))
        say([paper_caption(verdict.across), ""], "dim")


def show_verdict(
    verdict: Verdict,
    metric: str | None = None,
    whole: bool = False,
    tracebacks: Mapping[str, str] | None = None,
) -> None:
    """The context, the ranking, the verdict, and what went wrong. Unless `whole`, a long one is cut short."""
    records = verdict.records
    say([*summary.context(records), ""])
    if verdict.rankings:
        _show_rankings(verdict, whole)
    sentences = verdict.sentences
    if not whole:
        sentences = summary.abridged(sentences, _MOST_SENTENCES, "in report.html")
    say(sentences, "bold")
    say(summary.cautions(records, metric), "yellow")
    for failure in summary.failures(records, tracebacks):
        reason, *details = failure.split("\n")
        say([reason], "red")
        say(details)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the steps done and the steps in all."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = ("Running", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    # No thread of its own, and no hold on the streams, since workers are forked while it is shown.
    with Progress(
        *columns,
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("")
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)
