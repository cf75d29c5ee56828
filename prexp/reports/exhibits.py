"""The pictures and tables that report.html holds: each distinct one once, and no more than fit its size."""

import re
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from prexp.core.labels import as_number
from prexp.reports.displays import Table
from prexp.reports.glossary import file_caption, reading_order
from prexp.reports.png import width_of, without_name
from prexp.reports.png_data import without_data
from prexp.reports.ranking_tables import span
from prexp.reports.tables import as_text, csv_cells

# Gives the files that may be shown of the job with this id.
JobFiles = Callable[[str], Sequence[Path]]
Column = Sequence[str]  # its name, and then its cells

# Where there is no hope of holding every job's pictures, the page holds fewer.
_PICTURE_BYTES, _MANY_JOBS, _PICTURE_BYTES_OF_MANY = 3_000_000, 50, 1_000_000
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
    width: int = 0  # of the picture, in pixels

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

    def __init__(self, job_ids: Sequence[str], files_of: JobFiles, leading: Sequence[str] = ()) -> None:
        """`leading` are the metrics to put first in a table of many."""
        self.all: list[Exhibit] = []
        self.jobs = {job_id: JobView(job_id) for job_id in job_ids}
        self._places: dict[tuple[str, bytes], int] = {}
        self._leading = leading
        self._room_for_pictures = _PICTURE_BYTES_OF_MANY if len(job_ids) > _MANY_JOBS else _PICTURE_BYTES
        self._table_cells = 0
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
        if paths and self._room_for_pictures < 0:
            job.lacks.append("plots")
            return
        for path in paths:
            png = without_data(without_name(path.read_bytes()))
            if (path.name, png) not in self._places:
                self._room_for_pictures -= len(png)
                self._keep(_picture(path.name, png), png)
            job.exhibits.append(self._places[path.name, png])

    def _add_tables(self, job: JobView, paths: Sequence[Path]) -> None:
        if paths and self._table_cells > _TABLE_CELLS:
            job.lacks += ["tables"] * ("tables" not in job.lacks)
            return
        for path in paths:
            content = path.read_bytes()
            if (path.name, content) not in self._places:
                table, left_out = _shown_table(content, self._leading)
                self._table_cells += len(table.header) * (1 + len(table.rows))
                self._keep(Exhibit(path.name, table=table, left_out=left_out), content)
            job.exhibits.append(self._places[path.name, content])

    def _keep(self, exhibit: Exhibit, content: bytes) -> None:
        self._places[exhibit.file, content] = len(self.all)
        self.all.append(exhibit)


def _picture(file: str, png: bytes) -> Exhibit:
    return Exhibit(file, b64encode(png).decode(), width=width_of(png))


def pictures(files: Mapping[str, bytes]) -> list[Exhibit]:
    """In their order, and without the data that the PNGs carry."""
    return [_picture(name, without_data(png)) for name, png in files.items()]


def _shown_table(content: bytes, leading: Sequence[str]) -> tuple[Table, str]:
    """As much as a page has room for, and what that leaves out."""
    header, *rows = csv_cells(content) or [[]]
    columns = _with_intervals_joined(list(zip_longest(header, *rows[:_MOST_ROWS], fillvalue="")), leading)
    cut = {"rows": len(rows) - _MOST_ROWS, "columns": len(columns) - _MOST_COLUMNS}
    left_out = " and ".join(f"{count:,} more {noun}" for noun, count in cut.items() if count > 0)
    names, *cells = list(zip(*columns[:1], *map(_rounded, columns[1:_MOST_COLUMNS]), strict=True)) or [()]
    return Table(list(names), cells), left_out


def _rounded(column: Column) -> Column:
    """Where some figures have many digits, all are rounded alike. Other cells stay as they were written."""
    name, *cells = column
    if not any(map(_MANY_DIGITS.fullmatch, cells)):
        return column
    return [name, *(cell if as_number(cell) is None else as_text(float(cell)) for cell in cells)]


def _with_intervals_joined(columns: Sequence[Column], leading: Sequence[str]) -> list[Column]:
    """The columns f1, f1_low and f1_high become one. Of such columns, the leading ones come first."""
    header = [column[0] for column in columns]
    starts = [
        at for at, name in enumerate(header) if header[at + 1 : at + 3] == [f"{name}_low", f"{name}_high"]
    ]
    plain = [column for at, column in enumerate(columns) if not {at, at - 1, at - 2} & set(starts)]
    starts.sort(key=lambda at: [*leading, header[at]].index(header[at]))
    joined = [
        [header[at], *map(_with_interval, *(column[1:] for column in columns[at : at + 3]))] for at in starts
    ]
    return [*plain, *joined]


def _with_interval(value: str, low: str, high: str) -> str:
    try:
        return f"{as_text(float(value))}\n({span((float(low), float(high)))})"
    except ValueError:  # it has no interval
        return as_text(float(value)) if _MANY_DIGITS.fullmatch(value) else value
