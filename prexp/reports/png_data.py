"""Keeps a display's data in its PNG, so that it can be drawn again wherever the picture goes.

This is a stored format. A private chunk, `prXp`, comes straight after the PNG's header. It holds,
compressed by zlib, one line of JSON and then the bytes of the arrays that the line describes. A display's
fields are stored by name, so a new field needs a default, and an old one keeps its name.
"""

import json
import zlib
from dataclasses import fields

import numpy as np

from prexp.reports.displays import Chart, Counts, Ranks, Regions, Series
from prexp.reports.png import chunks_of, joined
from prexp.reports.trees import Trees

Redrawable = Chart | Counts | Ranks | Trees

_NAME = b"prXp"
_KINDS = {kind.__name__: kind for kind in (Chart, Counts, Ranks, Regions, Series, Trees)}


def with_data(png: bytes, display: Redrawable) -> bytes:
    """The same picture, with the display in it."""
    header, *others = chunks_of(png)
    return joined([header, (_NAME, zlib.compress(_encoded(display), level=1)), *others])


def without_data(png: bytes) -> bytes:
    """The picture alone."""
    return joined(chunk for chunk in chunks_of(png) if chunk[0] != _NAME)


def display_in(png: bytes) -> Redrawable | None:
    """None for a picture that has no data, or data of a kind that only a later prexp knows."""
    content = dict(chunks_of(png)).get(_NAME)
    if content is None:
        return None
    line, _, arrays = zlib.decompress(content).partition(b"\n")

    def rebuilt(stored: dict) -> object:
        kind = stored.pop("kind")
        if kind == "array":
            return np.frombuffer(arrays[stored["start"] : stored["end"]], stored["type"]).reshape(
                stored["shape"]
            )
        return _KINDS[kind](**stored)

    try:
        return json.loads(line, object_hook=rebuilt)
    except (KeyError, TypeError):
        return None


def _encoded(display: Redrawable) -> bytes:
    arrays = bytearray()

    def described(value: Redrawable | Series | Regions | np.ndarray | np.generic) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            numbers = value.astype(float) if value.dtype == object else value
            start = len(arrays)
            arrays.extend(numbers.tobytes())
            place = {"start": start, "end": len(arrays)}
            return {"kind": "array", "type": numbers.dtype.str, "shape": numbers.shape, **place}
        own = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"kind": type(value).__name__, **own}

    line = json.dumps(display, default=described, separators=(",", ":"))
    return line.encode() + b"\n" + arrays
