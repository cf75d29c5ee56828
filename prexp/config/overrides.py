"""Reads overrides by Hydra's grammar, but takes any text without inner quotes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, IntervalSweep, QuotedString
from hydra.errors import HydraException

from prexp.config.hydra_internals import LOCK
from prexp.config.keys import SPACE
from prexp.core import limits, secrets
from prexp.core.errors import UsageError

FOLDER_KEYS = ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir")
_ONE_TEXT = (
    r"dataset\.(path|test_path|name|group|group_pattern|sheet|date_format|delimiter|decimal|sequence|time)"
    r"|dataset\.weight|(selection\.)?splitter\.column"
    r"|metric\.positive|tracking\.(uri|experiment)|" + "|".join(map(re.escape, FOLDER_KEYS))
)
_TEXTS = r"dataset\.(target|drop|subgroups|text|gaps|not_gaps|roles\.\w+)|cost\.labels"
_CALL = re.compile(r"(range|choice|glob|sort|shuffle|tag|interval|int|float|str|bool)\(.*\)")
_QUOTED = re.compile(r"""\s*('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\s*""")
_PLAIN = re.compile(r"[-+.\w]+", re.ASCII)
_CLOSERS = {"[": "]", "{": "}", "(": ")"}
_ESCAPE = re.compile(r"\\([\\()\[\]{}:=, \t])")
# In a Windows path or a regular expression, the other backslashes are meant.
_ESCAPE_IN_TEXT = re.compile(r"\\([, ])")


@cache
def is_text_key(key: str) -> bool:
    """Its value is the user's text, even where it looks like a number or an interpolation."""
    return bool(re.fullmatch(f"{_ONE_TEXT}|{_TEXTS}", key))


@dataclass(frozen=True)
class Override:
    """One `key=value` word. A sweep has several values."""

    key: str
    prefix: str  # "", "+", "++" or "~"
    values: tuple[Any, ...]
    is_sweep: bool
    text: str  # as it was typed, but for its secrets
    interval: dict[str, Any] | None = None  # the keys of a `Range`, whose two ends are then its values


class Setting(NamedTuple):
    """An override, with the one of its values that a job gets."""

    override: Override
    value: Any

    @property
    def key(self) -> str:
        return self.override.key


def parse(text: str, multirun: bool, options_of: Callable[[str], list[str]]) -> Override:
    """`options_of` gives the options of a config group, for `glob(...)`."""
    shown = secrets.masked_argument(text)
    match = re.fullmatch(r"(?s)(\+\+|\+|~|)([^=\s]+)(?:=(.*))?", text)
    if not match or (match[3] is None and match[1] != "~"):
        raise UsageError(f"'{shown}' is not an override. Write key=value, with no spaces around the =.")
    prefix, key, value = match.groups()
    if value is None:
        return Override(key, prefix, (None,), False, shown)
    words = _Words(key)
    try:
        with LOCK:
            parsed = OverridesParser.create().parse_override(f"key={words.for_value(value, multirun)}")
    except (HydraException, ValueError) as error:
        cause = f": {str(error).splitlines()[0]}" if shown == text else "."
        raise UsageError(f"'{shown}' cannot be read. Check its brackets and quotes{cause}") from None
    if isinstance(sweep := parsed.value(), IntervalSweep):
        interval = _as_range(sweep, shown)
        if key.startswith(f"{SPACE}."):
            return Override(key, prefix, (interval,), False, shown)
        return Override(key, prefix, (sweep.start, sweep.end), True, shown, interval)
    found: list[Any]
    if isinstance(pattern := parsed.value(), Glob):
        found = pattern.filter(options_of(key))
    elif parsed.is_sweep_override():
        found = list(islice(parsed.sweep_iterator(), limits.JOBS + 1))
    else:
        found = [parsed.value()]
    if not found:
        raise UsageError(f"{shown} gives no value. Check its range or pattern.")
    values = tuple(map(words.restored, found))
    for one in values:
        if isinstance(one, str):
            secrets.remember_password(one)
            if secrets.is_secret_key(key) and "${" not in one:
                secrets.remember(one)
    return Override(key, prefix, values, parsed.is_sweep_override(), shown)


def _as_range(sweep: IntervalSweep, shown: str) -> dict[str, Any]:
    if other := sweep.tags - {"log"}:
        raise UsageError(f"{shown}: an interval knows no tag '{min(other)}'. The only one is log.")
    return {"low": sweep.start, "high": sweep.end, "log": "log" in sweep.tags}


class _Words:
    """Gives Hydra's parser a plain word in the place of each piece of text, and puts the text back."""

    def __init__(self, key: str) -> None:
        self._is_text = is_text_key(key)
        self._is_one_text = bool(re.fullmatch(_ONE_TEXT, key))
        self._keeps_commas = self._is_one_text or key == "dataset.target"
        self._escape = _ESCAPE_IN_TEXT if self._is_text else _ESCAPE
        self._texts: dict[str, str] = {}

    def for_value(self, value: str, multirun: bool) -> str:
        choices = self._pieces(value)
        if choices is None and value.startswith("[") and not self._is_one_text:
            raise ValueError("a bracket is not closed")
        # A comma in a password divides no sweep.
        is_address = value.count("://") == 1 and secrets.without_password(value) != value
        if choices is None or not all(choices) or is_address or (self._keeps_commas and not multirun):
            choices = [value]
        return ",".join(self._element(choice, is_nested=False) for choice in choices)

    def restored(self, value: object) -> object:
        if isinstance(value, list):
            return [self.restored(item) for item in value]
        if isinstance(value, dict):
            return {self.restored(key): self.restored(item) for key, item in value.items()}
        if isinstance(value, QuotedString):
            return value.text
        return self._texts.get(value, value) if isinstance(value, str) else value

    def _word(self, text: str) -> str:
        word = f"_text{len(self._texts)}_"
        self._texts[word] = text
        return word

    def _element(self, text: str, is_nested: bool) -> str:
        if not text.endswith("\\ "):
            text = text.strip() or text
        if _QUOTED.fullmatch(text) or (not is_nested and (text == "null" or _CALL.fullmatch(text))):
            return text
        inside = self._pieces(text[1:-1]) if _CLOSERS.get(text[:1]) == text[-1:] else None
        if inside is not None:
            items = [item for item in inside if item.strip()]
            may_be_list = not self._is_one_text and not (self._is_text and is_nested)
            if text[0] == "[" and may_be_list:
                return f"[{','.join(self._element(item, is_nested=True) for item in items)}]"
            if text[0] == "{" and not self._is_text:
                return f"{{{','.join(map(self._pair, items))}}}"
        if not self._is_text:
            if text.startswith(("[", "{")):
                raise ValueError("a bracket is not closed")
            if _PLAIN.fullmatch(text):
                return text
        return self._word(self._escape.sub(r"\1", text))

    def _pair(self, text: str) -> str:
        name, _, value = text.partition(":")
        word = self._word(name.strip().strip("'\""))
        return f"{word}:{self._element(value, is_nested=True)}"

    def _pieces(self, text: str) -> list[str] | None:
        """Divided at the commas outside brackets and quotes. None where the brackets do not pair up."""
        pieces = []
        depth = start = place = 0
        while place < len(text):
            begins = place == 0 or text[place - 1] in "[{(,:"
            whole = (begins and _QUOTED.match(text, place)) or self._escape.match(text, place)
            if whole:
                place = whole.end()
                continue
            if text[place] in _CLOSERS:
                depth += 1
            elif text[place] in _CLOSERS.values():  # of any shape, since labels such as (0,5] are real
                depth -= 1
                if depth < 0:
                    return None
            elif text[place] == "," and depth == 0:
                pieces.append(text[start:place])
                start = place + 1
            place += 1
        return None if depth else [*pieces, text[start:]]
