"""What a run prints. Nothing is read as markup, and no control character reaches the terminal."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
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
    console = Console(soft_wrap=True)
    for line in lines:
        console.print(_plain(line, style))


def show_table(table: Table, most_rows: int | None = None) -> None:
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


def show_verdict(verdict: Verdict, metric: str | None = None, whole: bool = False) -> None:
    records, sentences = verdict.records, verdict.sentences
    say([*summary.context(records), ""])
    if verdict.contests:
        wide = whole or Console().width >= 110
        show_table(summary.ranking_table(verdict, 3 if wide else 2, whole), None if whole else _MOST_ROWS)
        say([""])
    if not whole and len(sentences) > _MOST_SENTENCES:
        left = len(sentences) - _MOST_SENTENCES
        sentences = [*sentences[: _MOST_SENTENCES - 1], f"... and {left} more, in report.html", sentences[-1]]
    say(sentences, "bold")
    say(summary.cautions(records, metric), "yellow")
    say(summary.failures(records), "red")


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
