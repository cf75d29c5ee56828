"""Keeps a display's data in its PNG, so that it can be drawn again wherever the picture goes.

This is a stored format. A private chunk, `prXp`, comes straight after the PNG's header. It holds,
compressed by zlib, one line of JSON and then the bytes of the arrays that the line describes. A display's
fields are stored by name, so a new field needs a default, and an old one keeps its name.
"""

import json
import struct
import zlib
from dataclasses import fields

import numpy as np

from prexp.reports.displays import Chart, Counts, Ranks, Regions, Series

Redrawable = Chart | Counts | Ranks

_NAME = b"prXp"
_START = 33  # the length of a PNG's signature and header
_KINDS = {kind.__name__: kind for kind in (Chart, Counts, Ranks, Regions, Series)}


def with_data(png: bytes, display: Redrawable) -> bytes:
    """The same picture, with the display in it."""
    content = zlib.compress(_encoded(display), level=1)
    checksum = zlib.crc32(_NAME + content)
    chunk = struct.pack(">I", len(content)) + _NAME + content + struct.pack(">I", checksum)
    return png[:_START] + chunk + png[_START:]


def without_data(png: bytes) -> bytes:
    """The picture alone."""
    content = _chunk_content(png)
    if content is None:
        return png
    return png[:_START] + png[_START + len(content) + 12 :]


def display_in(png: bytes) -> Redrawable | None:
    """None for a picture that has no data, or data of a kind that only a later prexp knows."""
    content = _chunk_content(png)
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


def _chunk_content(png: bytes) -> bytes | None:
    if png[_START + 4 : _START + 8] != _NAME:
        return None
    (length,) = struct.unpack_from(">I", png, _START)
    return png[_START + 8 : _START + 8 + length]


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
