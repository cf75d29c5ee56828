"""Digests of content, and the seeds that derive from them."""

import hashlib
import json
from typing import Any

import numpy as np


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def digest(*parts: object) -> str:
    """32 hex digits over arrays, sparse matrices, lists of them and JSON values, on any machine."""
    state = hashlib.sha256()
    for part in parts:
        _feed(state, part)
    return state.hexdigest()[:32]


def _feed(state: "hashlib._Hash", part: Any) -> None:
    if hasattr(part, "indptr"):
        part = (part.shape, part.indptr.astype(np.int64), part.indices.astype(np.int64), part.data)
    if isinstance(part, np.ndarray) and part.dtype != object:
        state.update(f"{part.dtype.str}{part.shape}".encode())
        state.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
    elif isinstance(part, list | tuple | np.ndarray):
        state.update(b"[%d" % len(part))
        for item in part:
            _feed(state, item)
    else:
        state.update(canonical(part).encode() + b";")


def derived_seed(*identity: int | str) -> int:
    return int(digest(identity)[:8], 16)
