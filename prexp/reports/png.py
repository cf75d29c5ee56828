"""Writes PNG files over which a job's name can be put, or taken off, without compressing them again.

Jobs share most of their pictures, and compressing one takes longer than drawing it. So the compressed stream
is cut into chunks: its header, the rows of any name, the picture's own rows, and the checksum of them all.
"""

import struct
import zlib
from collections.abc import Iterable

import numpy as np
from PIL import Image

Chunk = tuple[bytes, bytes]  # its name and its content

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_ROWS = b"prXn"  # the height and the checksum of the picture's own rows
_TITLE = b"Title\0\0\0\0\0"  # the keyword of an iTXt chunk, with no compression and no language
_COLOUR_TYPES = {"L": 0, "RGB": 2, "P": 3}
_ZLIB_HEADER = b"\x78\x01"
_ADLER_MODULUS = 65521


def png_bytes(image: Image.Image, dpi: int) -> bytes:
    """An image in greys, in RGB or with a palette."""
    rows = _filtered(np.asarray(image))
    checksum = zlib.adler32(rows)
    per_metre = round(dpi / 0.0254)
    palette = image.getpalette()
    return joined(
        [
            (b"IHDR", struct.pack(">IIBB3x", *image.size, 8, _COLOUR_TYPES[image.mode])),
            *([(b"PLTE", bytes(palette))] if palette else []),
            (b"pHYs", struct.pack(">IIB", per_metre, per_metre, 1)),
            (_ROWS, struct.pack(">II", image.height, checksum)),
            (b"IDAT", _ZLIB_HEADER),
            (b"IDAT", _deflated(rows, zlib.Z_FINISH)),
            (b"IDAT", struct.pack(">I", checksum)),
            (b"IEND", b""),
        ]
    )


def with_name(png: bytes, name: str, tag: Image.Image) -> bytes:
    """With the tag's rows on top, in the place of any earlier name. The tag has the picture's palette."""
    chunks = chunks_of(without_name(png))
    found = dict(chunks)
    if _ROWS not in found:
        return png
    width, height, _, colour_type = struct.unpack_from(">IIBB", found[b"IHDR"])
    mode = next(mode for mode, number in _COLOUR_TYPES.items() if number == colour_type)
    strip = Image.new(mode, (width, tag.height), 0 if mode == "P" else "white")
    strip.paste(tag)
    rows = _filtered(np.asarray(strip))
    (_, own_checksum) = struct.unpack(">II", found[_ROWS])
    checksum = _adler_of_both(zlib.adler32(rows), own_checksum, len(rows) // tag.height * height)
    *head, opening, own_rows, _, end = _with_height(chunks, height + tag.height)
    title = (b"iTXt", _TITLE + name.encode(errors="replace"))
    name_rows = (b"IDAT", _deflated(rows, zlib.Z_SYNC_FLUSH))
    return joined([*head, title, opening, name_rows, own_rows, (b"IDAT", struct.pack(">I", checksum)), end])


def without_name(png: bytes) -> bytes:
    """As it was before `with_name`."""
    chunks = chunks_of(png)
    # A picture that another program has saved again is no longer cut in this way.
    ending = [name for name, _ in chunks[-7:]]
    if ending != [_ROWS, b"iTXt", b"IDAT", b"IDAT", b"IDAT", b"IDAT", b"IEND"]:
        return png
    height, checksum = struct.unpack(">II", chunks[-7][1])
    *head, _, opening, _, own_rows, _, end = _with_height(chunks, height)
    return joined([*head, opening, own_rows, (b"IDAT", struct.pack(">I", checksum)), end])


def width_of(png: bytes) -> int:
    """In pixels, from the header."""
    return int.from_bytes(png[16:20])


def chunks_of(png: bytes) -> list[Chunk]:
    """As far as the file goes."""
    chunks, start = [], len(_SIGNATURE)
    while start + 12 <= len(png):
        length, name = struct.unpack_from(">I4s", png, start)
        chunks.append((name, png[start + 8 : start + 8 + length]))
        start += length + 12
    return chunks


def joined(chunks: Iterable[Chunk]) -> bytes:
    """The file of these chunks."""
    parts = [_SIGNATURE]
    for name, content in chunks:
        checksum = zlib.crc32(content, zlib.crc32(name))
        parts += [struct.pack(">I4s", len(content), name), content, struct.pack(">I", checksum)]
    return b"".join(parts)


def _with_height(chunks: list[Chunk], height: int) -> list[Chunk]:
    (name, header), *others = chunks
    return [(name, header[:4] + struct.pack(">I", height) + header[8:]), *others]


def _filtered(pixels: np.ndarray) -> bytes:
    """Each row as its difference from the one above. The first is whole, so that any rows may go above it."""
    values = pixels.reshape(len(pixels), -1)
    rows = np.empty((len(values), 1 + values.shape[1]), np.uint8)
    rows[0] = np.append(0, values[0])
    rows[1:, 0] = 2
    np.subtract(values[1:], values[:-1], out=rows[1:, 1:])
    return rows.tobytes()


def _deflated(rows: bytes, ending: int) -> bytes:
    compressor = zlib.compressobj(1, wbits=-zlib.MAX_WBITS, strategy=zlib.Z_RLE)
    return compressor.compress(rows) + compressor.flush(ending)


def _adler_of_both(first: int, second: int, second_length: int) -> int:
    """The Adler-32 checksum of two byte strings in a row, from that of each."""
    (first_high, first_low), (second_high, second_low) = divmod(first, 1 << 16), divmod(second, 1 << 16)
    low = (first_low + second_low - 1) % _ADLER_MODULUS
    high = (first_high + second_high + second_length * (first_low - 1)) % _ADLER_MODULUS
    return high << 16 | low
