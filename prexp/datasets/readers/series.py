"""Sequences, a line each, in the .ts format of the UEA archive and the .tsv of the UCR archive."""

import re
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from prexp.core.dataset import object_array
from prexp.core.errors import UsageError, counted
from prexp.core.labels import as_number
from prexp.datasets.columns.structures import completed
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Sheet, cell_text


class _Example(NamedTuple):
    line: int
    label: str
    channels: list[list[str]]


def read_ts(request: Request) -> Sheet:
    with request.text() as stream:
        lines = [
            (number, line.strip())
            for number, line in enumerate(stream, 1)
            if line.strip()[:1] not in ("", "#", "%")
        ]
    flags = {tuple(line.lower().split()[:2]) for _, line in lines if line.startswith("@")}
    if ("@timestamps", "true") in flags:
        raise UsageError(
            f"{request.name} has time stamps. Save it as a long table, for dataset.sequence and dataset.time."
        )
    labelled = bool(flags & {("@classlabel", "true"), ("@targetlabel", "true")})
    examples = []
    for number, line in lines:
        if not line.startswith("@"):
            parts = line.split(":")
            label = parts.pop() if labelled else ""
            examples.append(_Example(number, label, [part.split(",") for part in parts or [""]]))
    return _sheet(request, examples, labelled)


def read_ucr(request: Request) -> Sheet:
    """A line has the label and then the steps. The archive's older files have commas or spaces for tabs."""
    with request.text() as stream:
        rows = [re.split(r" *[\t,] *| +", line.strip()) for line in stream]
    examples = [
        _Example(number, _ucr_label(row[0]), [[step or "?" for step in row[1:]]])
        for number, row in enumerate(rows, 1)
        if any(row)
    ]
    sheet = _sheet(request, examples, labelled=True)
    if request.config.format or request.columns:
        return sheet
    return sheet.noted(
        "Each line is read as a label and a sequence, as in the UCR archive. "
        "For a table, set dataset.format=csv."
    )


def _ucr_label(text: str) -> str:
    """The older files write the class 1 as 1.0000000e+00."""
    return cell_text(as_number(text)) if re.fullmatch(r"-?\d\.\d+e[-+]\d+", text) else text


def _sheet(request: Request, examples: list[_Example], labelled: bool) -> Sheet:
    sequences = []
    gaps = 0
    for example in examples:
        try:
            channels = [
                ["nan" if step.strip() == "?" else step for step in part] for part in example.channels
            ]
            steps = np.array(list(zip_longest(*channels, fillvalue="nan")), float).reshape(-1, len(channels))
            sequences.append(completed(steps))
        except ValueError as error:
            raise UsageError(
                f"{request.name}, line {example.line:,}: {error}. Correct or remove the line."
            ) from error
        gaps += int(np.isnan(steps[: len(sequences[-1])]).sum())
    notes = (f"{counted(gaps, 'gap')} interpolated.",) if gaps else ()
    labels = {"class": [example.label for example in examples]} if labelled else {}
    return Sheet.of_structures(request.name, object_array(sequences), labels, notes=notes)
