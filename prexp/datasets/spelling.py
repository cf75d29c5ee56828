"""How people write gaps, numbers and dates."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

import numpy as np

GAP_WORDS = frozenset(["", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "\\N"])
# These may well be categories, but are never numbers.
NUMBER_GAP_WORDS = GAP_WORDS | {"None", "none", "na", "n.a.", "NAN", "NaT", "-", "--", "–", "—", "."}
ISO = "iso"
EPOCH = datetime(1970, 1, 1)

_CURRENCY = "$€£¥₹"
_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'"} | dict.fromkeys(_CURRENCY, ""))
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(([0-9]+|[1-9][0-9]{{0,2}}([{group} '][0-9]{{3}})+)([{mark}][0-9]*)?|[{mark}][0-9]+)"
        r"([eE][+-]?[0-9]+)?"
    )
    for mark, group in (".,", ",.")
}
_WITH_UNIT = re.compile(r"[-+−]?[0-9][0-9.,]*\s*((?:[^\W\d]|[°/^]){1,12}[23]?)")
_DAYS = [
    *("%" + f"{sign}%".join(order) for sign in "/.-" for order in ("dmY", "mdY", "dmy", "mdy")),
    *("%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d", "%Y年%m月%d日", "%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y"),
    *("%b %d, %Y", "%B %d, %Y"),
]  # fmt: skip
_DATE_FORMATS = [
    day + time
    for day in _DAYS
    # With dots the day comes first, and 1.2.10 is likelier a version than a date.
    if not day.startswith(("%m.", "%d.%m.%y"))
    for time in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
]
_MAY_BE_DATE = re.compile(r"(\w+[-/., 年月]+){2}\d")


def number(text: str, mark: str) -> float:
    """NaN where the text is no number. Thousands separators, currencies and percentages are understood."""
    factor = 1.0
    if not _NUMBER[mark].fullmatch(text):
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS).strip()
        if text.endswith("%"):
            text = text[:-1].strip()
            factor = 100.0
        if text.endswith("-"):
            text = "-" + text[:-1]
        if text.startswith("(") and text.endswith(")"):
            text = "-" + text[1:-1].strip()
        if not _NUMBER[mark].fullmatch(text):
            return np.inf if text.lstrip("+-").casefold() in ("inf", "infinity") else np.nan
    digits = text.replace("," if mark == "." else ".", "").replace(" ", "").replace("'", "")
    return float(digits.replace(",", ".")) / factor


def is_number(text: str) -> bool:
    """With either decimal mark."""
    return not (np.isnan(number(text, ".")) and np.isnan(number(text, ",")))


def usual_unit(texts: Sequence[str]) -> str:
    """The word that follows a number in most of the texts, as in 39.1 mm; or nothing."""
    units = Counter(
        match[1] for text in texts if (match := _WITH_UNIT.fullmatch(text)) and not is_number(text)
    )
    return next((unit for unit, count in units.items() if count > len(texts) / 2), "")


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that most texts need, of those that only one mark can read."""
    lead = 0
    for text in texts:
        if "," in text or "." in text:
            lead += int(np.isnan(number(text, ","))) - int(np.isnan(number(text, ".")))
        if abs(lead) > 100:
            break
    if lead == 0:
        return None
    return "." if lead > 0 else ","


def days(text: str, style: str) -> float:
    """Days since 1970, or NaN. ISO dates are read under any style."""
    try:
        moment = datetime.strptime(text, style)
    except (ValueError, re.error):
        return _iso_days(text)
    return _since_epoch(moment)


def _iso_days(text: str) -> float:
    try:
        return _since_epoch(datetime.fromisoformat(text))
    except ValueError:
        return np.nan


def _since_epoch(moment: datetime) -> float:
    return (moment - (EPOCH.replace(tzinfo=UTC) if moment.tzinfo else EPOCH)) / timedelta(days=1)


def all_days(texts: Iterable[str], style: str) -> np.ndarray:
    return np.array([_iso_days(text) if style == ISO else days(text, style) for text in texts])


def moments(days: np.ndarray) -> np.ndarray:
    """Days since 1970 as datetime64, to the microsecond."""
    return np.round(days * 86_400e6).astype("datetime64[us]")


def date_styles(texts: Sequence[str]) -> list[str]:
    """The formats that read the most of the texts, if they read most; several if they disagree."""
    sample = [text for text in texts[:20] if _MAY_BE_DATE.match(text)]
    if len(sample) <= min(len(texts), 20) / 2:
        return []
    if not np.isnan(all_days(sample, ISO)).any():
        return [ISO]
    unlike_iso = [text for text in sample if np.isnan(_iso_days(text))][:3]
    styles = [ISO, *(style for style in _DATE_FORMATS if not np.isnan(all_days(unlike_iso, style)).all())]
    readings = {style: all_days(texts, style) for style in styles}
    read = {style: np.isfinite(values).sum() for style, values in readings.items()}
    best = [style for style in styles if read[style] == max(read.values()) > len(texts) / 2]
    differ = any(not np.array_equal(readings[style], readings[best[0]], equal_nan=True) for style in best)
    return best if differ else best[:1]
