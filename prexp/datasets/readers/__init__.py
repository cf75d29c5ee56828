"""A reader for each format of file. Each gives a sheet."""

import re
from dataclasses import replace
from importlib import import_module

from prexp.core.errors import PrexpError, UsageError, reason
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Sheet

# Each is imported only when its format is read.
_MODULES = {
    "csv": "delimited",
    "excel": "excel",
    "parquet": "arrow",
    "arff": "arff",
    "libsvm": "arrays",
    "npz": "arrays",
    "mat": "arrays",
    "ts": "series",
    "images": "images",
    "tu": "graphs",
    "graphml": "graphs",
}
_SUFFIXES = {
    **{f".{name}": name for name in ("arff", "libsvm", "npz", "mat", "ts", "graphml")},
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "excel"),
    **dict.fromkeys(
        (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".pgm", ".ppm", ".webp"), "images"
    ),
}
_REFUSED = {
    **dict.fromkeys((".pkl", ".pickle", ".joblib", ".pt"), "a pickle, which could run code"),
    **dict.fromkeys(
        (".json", ".jsonl", ".xml", ".html", ".h5", ".npy", ".tar"), "in a format that is not read"
    ),
}
_SIGNS = {
    "parquet": rb"\APAR1",
    "mat": rb"\AMATLAB \d",
    "excel": rb"\A\xd0\xcf\x11\xe0|\APK\x03\x04",
    "arff": rb"(?im)^@relation\s",
    "ts": rb"(?im)^@problemname\s",
    "libsvm": rb"(?m)\A(#.*\n|[-+.\d]+\s*\n)*[-+.,\deE]*([ \t]+(qid|\d+):[-+.\deE]+)+\s*(#.*)?$",
}


def read(request: Request) -> Sheet:
    """Reads a file in the format that the config names, or that its name and first bytes show."""
    name: str | None = request.config.format
    try:
        name = name or _format(request)
        sheet = getattr(import_module(f"{__name__}.{_MODULES[name]}"), f"read_{name}")(request)
    except PrexpError:
        raise
    except (PermissionError, IsADirectoryError) as error:
        raise UsageError(f"{request.key}: {request.given} cannot be opened: {error.strerror}.") from error
    except UnicodeError as error:
        raise request.encoding_error() from error
    except Exception as error:  # each library has errors of its own for a damaged file
        raise UsageError(
            f"{request.key}: {request.name} cannot be read as {name or 'data'} ({reason(error)[:300]}). "
            "Save it again, or name its format in dataset.format."
        ) from error
    if not sheet.rows:
        raise UsageError(f"{request.key}: {request.name} has no data rows.")
    return replace(sheet, decimal=request.config.decimal or sheet.decimal)


def _format(request: Request) -> str:
    if request.path.is_dir():
        if any(request.path.glob("*_graph_indicator.txt")):
            return "tu"
        return "graphml" if any(request.path.rglob("*.graphml")) else "images"
    if request.suffix in _REFUSED:
        raise UsageError(
            f"{request.key}: {request.name} is {_REFUSED[request.suffix]}. Save it as CSV, Parquet or .npz."
        )
    if request.suffix in _SUFFIXES:
        return _SUFFIXES[request.suffix]
    return next((name for name, sign in _SIGNS.items() if re.search(sign, request.head)), "csv")


def is_image(suffix: str) -> bool:
    return _SUFFIXES.get(suffix.lower()) == "images"
