"""A reader for each format of file. Each gives a sheet."""

from dataclasses import replace
from importlib import import_module

from prexp.core.errors import PrexpError, UsageError, reason
from prexp.datasets.readers.formats import FORMATS, READING_KEYS, format_of
from prexp.datasets.readers.request import Request
from prexp.datasets.sheet import Sheet


def read(request: Request) -> Sheet:
    """Reads a file in the format that the config names, or that its name and first bytes show."""
    name: str | None = request.config.format
    try:
        name = name or format_of(request)
        notes = _notes_on_unused_keys(request, name)
        sheet = getattr(import_module(f"{__name__}.{FORMATS[name].module}"), f"read_{name}")(request)
        if FORMATS[name].is_text:
            notes += request.encoding_notes()
    except PrexpError:
        raise
    except (PermissionError, IsADirectoryError) as error:
        raise UsageError(f"{request.key}: {request.given} cannot be opened: {error.strerror}.") from error
    except Exception as error:  # each library has errors of its own for a damaged file
        if isinstance(error, UnicodeError) and name and FORMATS[name].is_text:
            raise request.encoding_error(error) from error
        raise UsageError(
            f"{request.key}: {request.name} cannot be read as {name or 'data'} ({reason(error)[:300]}). "
            "Save it again, or name its format in dataset.format."
        ) from error
    if not sheet.rows:
        raise UsageError(f"{request.key}: {request.name} has no data rows.")
    return replace(sheet, decimal=request.config.decimal or sheet.decimal).noted(*notes)


def _notes_on_unused_keys(request: Request, name: str) -> list[str]:
    """Most are only noted, since a test file or another file of the sweep may need them."""
    given = request.config.model_dump(include=READING_KEYS, exclude_defaults=True)
    unused = [key for key in given if key not in FORMATS[name].keys]
    if "transpose" in unused:
        raise UsageError(
            f"dataset.transpose is for delimited text and workbooks, and {request.name} is {name}. Remove it."
        )
    return [f"dataset.{key} does not apply to the format {name}." for key in unused]
