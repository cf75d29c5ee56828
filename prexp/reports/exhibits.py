"""The pictures and tables that report.html holds: each distinct one once, and no more than fit its size."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from prexp.reports.displays import Table
from prexp.reports.glossary import file_caption, reading_order
from prexp.reports.png import without_name
from prexp.reports.png_data import without_data
from prexp.reports.ranking_tables import span
from prexp.reports.tables import as_text, csv_cells

# Gives the files that may be shown of the job with this id.
JobFiles = Callable[[str], Sequence[Path]]

_PICTURE_BYTES = 3_000_000
_TABLE_CELLS = 40_000
_MOST_ROWS, _MOST_COLUMNS = 60, 62
_MANY_DIGITS = re.compile(r"-?\d+\.\d{5,}(e[-+]\d+)?")
_COUNTS = "confusion_matrix.csv"


@dataclass(frozen=True)
class Exhibit:
    """A picture or a table."""

    file: str
    picture: str = ""  # a PNG in base 64
    table: Table | None = None
    left_out: str = ""  # of the table

    @property
    def caption(self) -> str:
        """What it shows."""
        return file_caption(self.file)


@dataclass
class JobView:
    """What the page has of one job."""

    id: str
    exhibits: list[int] = field(default_factory=list)  # their places in `Exhibits.all`
    lacks: list[str] = field(default_factory=list)  # "plots", "tables"


class Exhibits:
    """The jobs come in order of merit, and those that come last go without."""

    def __init__(self, job_ids: Sequence[str], files_of: JobFiles) -> None:
        self.all: list[Exhibit] = []
        self.jobs = {job_id: JobView(job_id) for job_id in job_ids}
        self._places: dict[tuple[str, bytes], int] = {}
        self._picture_bytes = self._table_cells = 0
        files = {job_id: files_of(job_id) for job_id in job_ids}
        # Every job's confusion counts come before any job's other tables.
        for job_id, job in self.jobs.items():
            self._add_tables(job, [path for path in files[job_id] if path.name == _COUNTS])
        for job_id, job in self.jobs.items():
            self._add_pictures(job, [path for path in files[job_id] if path.suffix == ".png"])
            self._add_tables(
                job, [path for path in files[job_id] if path.suffix == ".csv" and path.name != _COUNTS]
            )
            job.exhibits.sort(key=lambda place: reading_order(self.all[place].file))

    def lacking(self, what: str) -> int:
        """How many jobs go without their "plots", or without some "tables"."""
        return sum(what in job.lacks for job in self.jobs.values())

    def _add_pictures(self, job: JobView, paths: Sequence[Path]) -> None:
        if paths and self._picture_bytes > _PICTURE_BYTES:
            job.lacks.append("plots")
            return
        for path in paths:
            png = without_data(without_name(path.read_bytes()))
            if (path.name, png) not in self._places:
                self._picture_bytes += len(png)
                self._keep(picture(path.name, png), png)
            job.exhibits.append(self._places[path.name, png])

    def _add_tables(self, job: JobView, paths: Sequence[Path]) -> None:
        if paths and self._table_cells > _TABLE_CELLS:
            job.lacks += ["tables"] * ("tables" not in job.lacks)
            return
        for path in paths:
            content = path.read_bytes()
            if (path.name, content) not in self._places:
                table, left_out = _shown_table(content)
                self._table_cells += len(table.header) * (1 + len(table.rows))
                self._keep(Exhibit(path.name, table=table, left_out=left_out), content)
            job.exhibits.append(self._places[path.name, content])

    def _keep(self, exhibit: Exhibit, content: bytes) -> None:
        self._places[exhibit.file, content] = len(self.all)
        self.all.append(exhibit)


def picture(file: str, png: bytes) -> Exhibit:
    """Without the data that the PNG carries."""
    return Exhibit(file, b64encode(without_data(png)).decode())


def pictures(files: Mapping[str, bytes]) -> list[Exhibit]:
    """In their order."""
    return [picture(name, png) for name, png in files.items()]


def _shown_table(content: bytes) -> tuple[Table, str]:
    """As much as a page has room for, and what that leaves out."""
    header, *rows = csv_cells(content) or [[]]
    cells = [[_figure(cell) for cell in row] for row in rows[:_MOST_ROWS]]
    table = _with_intervals_joined(header, cells)
    cut = {"rows": len(rows) - _MOST_ROWS, "columns": len(table.header) - _MOST_COLUMNS}
    left_out = " and ".join(f"{count:,} more {noun}" for noun, count in cut.items() if count > 0)
    return Table(table.header[:_MOST_COLUMNS], [row[:_MOST_COLUMNS] for row in table.rows]), left_out


def _figure(cell: str) -> str:
    """A figure with many digits is rounded. Any other cell stays as it was written."""
    return as_text(float(cell)) if _MANY_DIGITS.fullmatch(cell) else cell


def _with_intervals_joined(header: list[str], rows: Iterable[list[str]]) -> Table:
    """The columns f1, f1_low and f1_high become one."""
    starts = [
        at for at, name in enumerate(header) if header[at + 1 : at + 3] == [f"{name}_low", f"{name}_high"]
    ]
    kept = [at for at in range(len(header)) if at - 1 not in starts and at - 2 not in starts]

    def cell(row: list[str], at: int) -> str:
        value, *ends = row[at : at + 3] or [""]
        try:
            return (
                f"{as_text(float(value))} ({span((float(ends[0]), float(ends[1])))})"
                if at in starts
                else value
            )
        except (ValueError, IndexError):  # it has no interval
            return value

    return Table([header[at] for at in kept], [[cell(row, at) for at in kept] for row in rows])
