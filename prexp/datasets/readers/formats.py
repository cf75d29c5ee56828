"""Tells a file's format by its name and first bytes, and names the formats that are not read."""

import re
from typing import NamedTuple

from prexp.core.errors import UsageError
from prexp.datasets import naming
from prexp.datasets.readers.request import Request


class Format(NamedTuple):
    module: str  # which has read_<name>, and is imported only when it is needed
    suffixes: str = ""
    sign: bytes = b""  # a pattern for the start of the file
    keys: tuple[str, ...] = ()  # those of READING_KEYS that it obeys
    is_text: bool = False


def _text(module: str, suffixes: str = "", sign: bytes = b"", keys: tuple[str, ...] = ()) -> Format:
    return Format(module, suffixes, sign, (*keys, "encoding"), is_text=True)


# An object, an array of objects or of arrays, or an array on each line.
_JSON = rb'\A\s*((\[\s*)?\{\s*"[^\n]*"\s*:|\[\s*\[|(\[[^][\n]*,[^][\n]*\]\s*\n){2})'
_LAYOUT_KEYS = ("header", "skip", "transpose")
READING_KEYS = {*_LAYOUT_KEYS, "delimiter", "encoding", "sheet", "image_size"}
FORMATS = {
    "csv": _text("delimited", keys=(*_LAYOUT_KEYS, "delimiter")),
    "excel": Format(
        "excel", ".xlsx .xlsm .xlsb .xls .ods", rb"\A\xd0\xcf\x11\xe0|\APK\x03\x04", (*_LAYOUT_KEYS, "sheet")
    ),
    "parquet": Format("parquet", ".parquet", rb"\APAR1"),
    "json": _text("records", ".json .jsonl .jsonlines .ndjson", _JSON),
    "stata": Format("statistical", ".dta", rb"\A<stata_dta>", ("encoding",)),
    "spss": Format("statistical", ".sav .zsav", rb"\A\$FL[23]@", ("encoding",)),
    "sas": Format("statistical", ".sas7bdat .xpt", rb"\AHEADER RECORD\*{7}LIB", ("encoding",)),
    "arff": _text("arff", ".arff", rb"(?im)^@relation\s"),
    "ts": _text("series", ".ts", rb"(?im)^@problemname\s"),
    "ucr": _text("series"),
    "libsvm": Format(
        "arrays",
        ".libsvm",
        rb"(?m)\A(#.*\n|[-+.\d]+\s*\n)*[-+.,\deE]*([ \t]+(qid|\d+):[-+.\deE]+)+\s*(#.*)?$",
    ),
    "npz": Format("arrays", ".npz"),
    "mat": Format("arrays", ".mat", rb"\AMATLAB \d"),
    "images": Format("images", ".png .jpg .jpeg .bmp .gif .tif .tiff .pgm .ppm .webp", keys=("image_size",)),
    "tu": Format("graphs"),
    "graphml": Format("graphs", ".graphml"),
}
# What each is called, with its suffixes and its sign.
_NOT_READ = {
    "a pickle, which could run code": (
        ".pkl .pickle .joblib .pt .pth",
        rb"(?s)\A\x80[\x02\x03][]}c(]|\A\x80.\x95",
    ),
    "an HDF5 or NetCDF file": (".h5 .hdf5 .h5ad .nc", rb"\A\x89HDF|\ACDF[\x01\x02]"),
    "a single NumPy array": (".npy", rb"\A\x93NUMPY"),
    "an Arrow or Feather file": (".feather .arrow", rb"\AARROW1"),
    "an Avro or ORC file": (".avro .orc", rb"\AObj\x01"),
    "a file of R": (".rds .rda .rdata", rb"\ARD[AX]\d\n"),
    "a portable file of SPSS": (".por", b""),
    "a database": (".sqlite .sqlite3 .db .duckdb .mdb .accdb .dbf", rb"\ASQLite format 3"),
    "a Matrix Market file": (".mtx", rb"\A%%MatrixMarket"),
    "a basket file of Orange": (".basket", b""),
    "a FASTA or FASTQ file": (".fasta .fa .fastq", rb"\A[>@].*\r?\n[A-Za-z*-]{8,}\r?\n"),
    "a printout of Python's dictionaries": ("", rb"\A\s*\[?\{'[^\n]*'\s*:"),
    "a web page": (".html .htm", rb"(?i)\A\s*<(!doctype html|html|table)\b"),
    "an XML file": (".xml .xrff .svg", rb"\A\s*<\?xml"),
    "a document": (".pdf .doc .docx .odt .rtf .pptx .md .tex .names", rb"\A%PDF-|\A\{\\rtf"),
    "code or settings": (".py .ipynb .r .sql .yaml .yml .toml .ini", rb"\A#!/"),
    "sound or video": (".wav .mp3 .flac .ogg .mp4 .avi", rb"(?s)\ARIFF.{0,4}(WAVE|AVI )"),
    "an archive that must be unpacked first": (".tar .tgz .7z .rar .zst", rb"\A7z\xbc\xaf|\ARar!\x1a"),
    "a file that Git LFS has yet to fetch (git lfs pull)": ("", rb"\Aversion https://git-lfs"),
}
_BYTE_ORDER_MARK = re.compile(rb"\A(\xef\xbb\xbf|\xff\xfe|\xfe\xff)")
_LABELLED_STEPS = re.compile(rb"(-?\d+)((\t[-+.\deENa]+)++)\s*")
_FEWEST_UCR_STEPS = 15


def format_of(request: Request) -> str:
    if request.path.is_dir():
        if any(request.path.glob("*_graph_indicator.txt")):
            return "tu"
        return "graphml" if any(request.path.rglob("*.graphml")) else "images"
    if request.suffix == ".graphml":  # which is XML
        return "graphml"
    # Without these bytes, the signs of text are also found in UTF-16.
    start = _BYTE_ORDER_MARK.sub(b"", request.head).replace(b"\0", b"")
    for what, (suffixes, sign) in _NOT_READ.items():
        if request.suffix in suffixes.split() or (sign and re.match(sign, start)):
            raise UsageError(
                f"{request.key}: {request.name} is {what}. prexp does not read that format. "
                "Save the data as CSV, Parquet or .npz."
            )
    by_suffix = (name for name, known in FORMATS.items() if request.suffix in known.suffixes.split())
    by_sign = (name for name, known in FORMATS.items() if known.sign and re.search(known.sign, start))
    return next(by_suffix, None) or next(by_sign, None) or ("ucr" if _is_ucr(request) else "csv")


def _is_ucr(request: Request) -> bool:
    """The archive's files declare nothing, so this is asked only where no key treats the file as a table."""
    if request.suffix != ".tsv":
        return False
    lines = request.head.splitlines()[:100]
    rows = [match for line in lines if (match := _LABELLED_STEPS.fullmatch(line))]
    if not rows or len(rows) < sum(map(bool, lines)):
        return False
    if request.columns:
        return any(column.role == "sequence" for column in request.columns)
    config = request.config
    if any(naming.named_columns(config).values()) or config.header is not None or config.transpose:
        return False
    if re.search(r"_(TRAIN|TEST)\.tsv", request.name):
        return True
    has_classes = len({row[1] for row in rows}) <= len(rows) / 2
    ends_in_fractions = any(b"." in row[3].rstrip(b"0").rstrip(b".") for row in rows)
    return has_classes and ends_in_fractions and rows[0][2].count(b"\t") >= _FEWEST_UCR_STEPS


def is_image(suffix: str) -> bool:
    return suffix.lower() in FORMATS["images"].suffixes.split()
