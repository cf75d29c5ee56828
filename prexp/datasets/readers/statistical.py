"""The files of Stata, SPSS and SAS, with their value labels, through pyreadstat."""

import io
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import pyreadstat

from prexp.core import limits
from prexp.core.errors import listing
from prexp.datasets import naming
from prexp.datasets.readers.arrow import frame_table, table_sheet
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Sheet, Words, cell_text, held

if TYPE_CHECKING:
    from pandas import DataFrame

Reader = Callable[..., tuple["DataFrame", pyreadstat.metadata_container]]


def read_stata(request: Request) -> Sheet:
    sheet = _read(request, pyreadstat.read_dta)
    is_unicode = b"<release>117" not in request.head[:40] and request.head.startswith(b"<stata_dta>")
    if is_unicode or request.config.encoding:
        return sheet
    texts = [cells.levels for fetch in sheet.columns.values() if isinstance(cells := fetch(), Words)]
    words = [word for levels in (sheet.names, *texts) for word in levels if not word.isascii()]
    # Files from before Stata 14 do not say their encoding.
    return sheet.noted(request.guess_note("cp1252", words)) if words else sheet


def read_spss(request: Request) -> Sheet:
    return _read(request, pyreadstat.read_sav)


def read_sas(request: Request) -> Sheet:
    """SAS keeps value labels in a catalogue, which is looked for beside the file."""
    if request.head.startswith(b"HEADER RECORD"):
        return _read(request, pyreadstat.read_xport)
    for catalogue in (request.path.with_suffix(".sas7bcat"), request.path.with_name("formats.sas7bcat")):
        if catalogue.is_file():
            _, found = pyreadstat.read_sas7bcat(catalogue, encoding=request.config.encoding)
            sheet = _read(request, pyreadstat.read_sas7bdat, found.value_labels)
            return sheet.noted(f"Value labels are from {catalogue.name}.")
    return _read(request, pyreadstat.read_sas7bdat)


def _read(request: Request, reader: Reader, catalogue: Mapping[str, Mapping] | None = None) -> Sheet:
    with request.open() as stream:
        content = stream.read()
    read = partial(reader, encoding=request.config.encoding)
    _, about = read(io.BytesIO(content), metadataonly=True)
    limits.check_dense(about.number_rows or 0, about.number_columns or 0, request.name, "Use fewer rows.")
    frame, about = read(io.BytesIO(content))
    table = frame_table(frame)
    sheet = table_sheet(table, request.name, request.verbatim(table.column_names))
    label_sets = catalogue or about.value_labels
    labels = {
        position: label_sets[key]
        for position, name in enumerate(about.column_names)
        if (key := about.variable_to_label.get(name, "")) in label_sets
    }
    nominal = {
        position
        for position, name in enumerate(about.column_names)
        if about.variable_measure.get(name) == "nominal" and frame[name].dtype.kind in "fi"
    }
    return _labelled(replace(sheet, declared=dict.fromkeys(nominal, "category")), labels, request)


def _labelled(sheet: Sheet, labels: Mapping[int, Mapping], request: Request) -> Sheet:
    """A column is a category if each value has a label, and not if only 99 has, as 'refused'."""
    config = request.config
    as_codes = {position for name in config.roles.number for position in naming.matches(name, sheet.names)}
    as_labels = request.verbatim(sheet.names)
    columns, declared, levels = dict(sheet.columns), dict(sheet.declared), {}
    notes = []
    for position in sorted(labels.keys() - as_codes):
        names = _names_by_code(labels[position]) | dict.fromkeys(["", *config.gaps], "")
        codes = sheet.words(position)
        is_category = position in declared or all(code in names for code in codes.levels)
        if position in as_labels or (is_category and not request.columns):
            columns[position] = held(
                Words.coded([names.get(code, code) for code in codes.levels], codes.codes)
            )
            levels[position] = list(names.values())
            if is_category:
                declared[position] = "category"
        elif not request.columns and (used := [code for code in codes.levels if names.get(code)]):
            shown = listing((f"{code} is '{names[code]}'" for code in used), 4)
            notes.append(
                f"'{sheet.names[position]}' stays a number, since only some values have labels: {shown}. "
                "List those that are gaps in dataset.gaps."
            )
    return replace(sheet, columns=columns, declared=declared, levels=levels).noted(*notes)


def _names_by_code(labels: Mapping[object, str]) -> dict[str, str]:
    """Codes that share a label stay apart."""
    uses = Counter(labels.values())
    return {
        cell_text(code): label if uses[label] == 1 and label.strip() else f"{label} ({cell_text(code)})"
        for code, label in labels.items()
    }
