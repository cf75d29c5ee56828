"""The encoding of a file that a user has saved."""

import codecs

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]


def encoding_of(content: bytes) -> str | None:
    """The codec's name, or None if the bytes are text in none of the usual encodings."""
    from charset_normalizer import from_bytes

    # A table is not prose, so no reading is refused as messy, and valid UTF-8 outranks any other.
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=100)
    best = min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset, default=None)
    return None if best is None else codecs.lookup(best.encoding).name
