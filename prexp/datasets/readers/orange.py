"""What Orange declares above a table: a row of types and a row of roles, or letters before each name."""

import re
from dataclasses import dataclass, replace
from functools import cache, partial

from prexp.datasets.sheet import Cells, Fetch, Sheet, Words
from prexp.datasets.spelling import is_number

_TYPES = {
    **dict.fromkeys(("c", "continuous", "n", "numeric"), "number"),
    **dict.fromkeys(("d", "discrete", "categorical"), "category"),
    **dict.fromkeys(("s", "string", "text"), "identifier"),
    **dict.fromkeys(("t", "time"), "date"),
}
_FLAGS = {
    **dict.fromkeys(("c", "class"), "target"),
    **dict.fromkeys(("i", "ignore"), "dropped"),
    **dict.fromkeys(("m", "meta"), "identifier"),
    **dict.fromkeys(("w", "weight"), "weight"),
}
_PREFIXED = re.compile(r"(?s)([cimw]?[CNDST]|[CNDST]?[cimw])#(.+)")
_OWN_GAPS = ("~", ".")


@dataclass(frozen=True)
class Declaration:
    """Of one column."""

    name: str
    role: str  # empty if it is not declared
    levels: tuple[str, ...]
    is_target: bool

    @classmethod
    def of(cls, name: str, kind: str, flags: str) -> "Declaration":
        levels = _words(kind) if " " in kind else []
        marks = [_FLAGS[flag] for flag in _words(flags) if flag in _FLAGS]
        unused = [mark for mark in marks if mark != "target"]
        role = unused[0] if unused else "category" if levels else _TYPES.get(kind, "")
        return cls(name, role, tuple(levels), marks == ["target"])


def _words(cell: str) -> list[str]:
    return [word.replace("\\ ", " ") for word in re.split(r"(?<!\\) +", cell) if word]


def find_header(rows: list[list[str]], suffix: str) -> tuple[list[Declaration], int] | None:
    """The columns, and how many rows declare them. None if the header is not Orange's."""
    if len(rows) < 3 or not any(rows[0]):
        return None
    names, kinds, flags = (row + [""] * (len(rows[0]) - len(row)) for row in rows[:3])
    marks = [word for cell in flags for word in _words(cell) if "=" not in word]
    keywords = [*(kind for kind in kinds if kind and " " not in kind), *marks]
    is_valid = all(kind in _TYPES or not kind or " " in kind for kind in kinds) and set(marks) <= set(_FLAGS)
    # Single letters could be data, unless the file's name says otherwise or they stand over numbers.
    is_over_numbers = any(
        kind == "c" and is_number(cell) for row in rows[3:4] for kind, cell in zip(kinds, row, strict=False)
    )
    if is_valid and any(len(word) > 1 or suffix == ".tab" or is_over_numbers for word in keywords):
        return list(map(Declaration.of, names, kinds, flags)), 3
    prefixed = [_PREFIXED.fullmatch(name) for name in names]
    if sum(map(bool, prefixed)) < (1 if suffix == ".tab" else max(2, len(names) / 2)):
        return None
    parts = [match.groups() if match else ("", name) for match, name in zip(prefixed, names, strict=True)]
    return [
        Declaration.of(name, letters.strip("cimw").lower(), letters.strip("CNDST")) for letters, name in parts
    ], 1


def as_declared(sheet: Sheet, declarations: list[Declaration]) -> Sheet:
    """There is a declaration for each of the sheet's columns."""
    columns = dict(enumerate(declarations))
    roles = {position: column.role for position, column in columns.items() if column.role}
    for position, role in roles.items():
        if role == "date" and not isinstance(sheet.cells(position), Words):  # seconds, or years
            roles[position] = "number"
    return replace(
        sheet,
        columns={
            position: cache(partial(_without_gap_signs, fetch, columns[position].levels))
            for position, fetch in sheet.columns.items()
        },
        declared=roles,
        levels={position: column.levels for position, column in columns.items()},
        targets=tuple(position for position, column in columns.items() if column.is_target) or None,
    )


def _without_gap_signs(fetch: Fetch, levels: tuple[str, ...]) -> Cells:
    cells = fetch()
    if not isinstance(cells, Words):
        return cells
    return cells.renamed(lambda level: "" if level in _OWN_GAPS and level not in levels else level)
