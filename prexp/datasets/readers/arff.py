"""Weka's ARFF, dense or sparse, through liac-arff."""

import re
from collections.abc import Sequence

import arff
import numpy as np
from scipy import sparse

from prexp.core.labels import as_number
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Fetch, Sheet, Words, column_of, distinct_names, held

Kind = str | list[str]  # an attribute's type, or its levels

_SPARSE_ROW = re.compile(r"(?im)^\s*@data\s*\n(\s*%.*\n)*\s*\{")
# liac-arff knows no dates, so they are read as text and recognised like those of any table.
_DATE = re.compile(r"(?im)^(\s*@attribute\s+(?:'[^']*'|\"[^\"]*\"|\S+)\s+)date\b.*$")


def read_arff(request: Request) -> Sheet:
    with request.text() as stream:
        text = _DATE.sub(r"\1string", stream.read())
    is_sparse = bool(_SPARSE_ROW.search(text))
    content = arff.loads(text, encode_nominal=True, return_type=arff.LOD if is_sparse else arff.DENSE)
    names, kinds = zip(*content["attributes"], strict=True)
    rows = content["data"]
    block = None
    if is_sparse:
        packed = [_is_packed(kind) for kind in kinds]
        block = _block(rows, packed)
        cells: dict[int, list[object]] = {
            position: [row.get(position, "" if kind == "STRING" else 0) for row in rows]
            for position, kind in enumerate(kinds)
            if not packed[position]
        }
    else:
        cells = dict(enumerate(map(list, zip(*rows, strict=True))))
    columns = {position: _column(values, kinds[position]) for position, values in cells.items()}
    declared = {position: "category" for position in columns if isinstance(kinds[position], list)}
    return Sheet(request.name, distinct_names(names), len(rows), columns, block, declared=declared)


def _is_packed(kind: Kind) -> bool:
    """Sparse files declare the presence of a word as the nominal {0,1}, which is as good as a number."""
    return list(map(as_number, kind)) == [0, 1] if isinstance(kind, list) else kind != "STRING"


def _block(rows: list[dict[int, object]], packed: list[bool]) -> sparse.csr_matrix:
    entries = [
        (row, position, value)
        for row, cells in enumerate(rows)
        for position, value in cells.items()
        if packed[position]
    ]
    places, positions, values = np.array(entries, float).reshape(-1, 3).T
    return sparse.csr_matrix((values, (places.astype(int), positions.astype(int))), (len(rows), len(packed)))


def _column(values: Sequence[object], kind: Kind) -> Fetch:
    if isinstance(kind, list):
        codes = np.array([len(kind) if code is None else code for code in values], int)
        return held(Words.coded([*kind, None], codes))
    return column_of(values if kind == "STRING" else np.array(values, float))
