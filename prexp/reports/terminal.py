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
from prexp.core.secrets import redacted
from prexp.reports import summary
from prexp.reports.displays import Table
from prexp.reports.tables import as_text

_MOST_ROWS, _MOST_SENTENCES = 30, 8


def _plain(text: str, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", redacted(text)), style)


def say(lines: Sequence[str], style: str = "") -> None:
    """Prints the lines, in one of Rich's styles."""
    console = Console(soft_wrap=True)
    for line in lines:
        console.print(_plain(line, style))


def show_table(table: Table, most_rows: int | None = None) -> None:
    """Prints the table, with its numbers rounded."""
    cells = [[as_text(cell) for cell in row] for row in table.rows[:most_rows]]
    drawn = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    widths = [max(map(cell_len, column)) for column in zip(table.header, *cells, strict=True)]
    for name in table.header:
        drawn.add_column(_plain(name), no_wrap=True)
    for row in cells:
        drawn.add_row(*map(_plain, row))
    # A line that the terminal wraps is better than a figure that is cut.
    Console(width=sum(widths) + 2 * len(widths)).print(drawn)
    if len(cells) < len(table.rows):
        say([f"... and {len(table.rows) - len(cells):,} more, in ranking.csv"], "dim")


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
        companions = 3 if whole or Console().width >= 110 else 2
        table = summary.ranking_table(verdict, companions, differences=whole)
        show_table(table, None if whole else _MOST_ROWS)
        say([""])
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
