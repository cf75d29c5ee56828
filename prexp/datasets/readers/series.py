"""Sequences in the .ts format of the UEA and UCR archives: a line each, with colons between channels."""

from itertools import zip_longest

import numpy as np

from prexp.core.dataset import object_array
from prexp.core.errors import UsageError, counted
from prexp.datasets.columns.structures import completed
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Sheet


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
    sequences = []
    labels = []
    gaps = 0
    for number, line in lines:
        if line.startswith("@"):
            continue
        parts = line.split(":")
        if labelled:
            labels.append(parts.pop())
        try:
            channels = [part.replace("?", "nan").split(",") for part in parts or [""]]
            steps = np.array(list(zip_longest(*channels, fillvalue="nan")), float)
            sequences.append(completed(steps))
        except ValueError as error:
            raise UsageError(
                f"{request.name}, line {number:,}: {error}. Correct or remove the line."
            ) from error
        gaps += int(np.isnan(steps[: len(sequences[-1])]).sum())
    notes = (f"{counted(gaps, 'gap')} interpolated.",) if gaps else ()
    return Sheet.of_structures(
        request.name, object_array(sequences), {"class": labels} if labelled else {}, notes=notes
    )
