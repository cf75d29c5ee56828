"""Reads overrides by Hydra's grammar, but takes any text without inner quotes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from prexp.core import limits, secrets
from prexp.core.errors import UsageError

_ONE_TEXT = (
    r"dataset\.(path|test_path|name|group|group_pattern|sheet|date_format|delimiter|decimal|sequence|time)"
    r"|metric\.positive|tracking\.(uri|experiment)|hydra\.(run|sweep)\.dir"
)
_TEXTS = r"dataset\.(target|drop|text|gaps|roles\.\w+)|cost\.labels"
_CALL = re.compile(r"(range|choice|glob|sort|shuffle|tag|interval|int|float|str|bool)\(.*\)")
_QUOTED = re.compile(r"""\s*('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\s*""")
_PLAIN = re.compile(r"[-+.\w]+", re.ASCII)
_CLOSERS = {"[": "]", "{": "}", "(": ")"}


def is_text_key(key: str) -> bool:
    """Its value is the user's text, even where it looks like a number or an interpolation."""
    return bool(re.fullmatch(f"{_ONE_TEXT}|{_TEXTS}", key))


@dataclass(frozen=True)
class Override:
    key: str
    prefix: str  # "", "+", "++" or "~"
    values: tuple[Any, ...]
    is_sweep: bool
    text: str


def parse(text: str, multirun: bool, options_of: Callable[[str], list[str]]) -> Override:
    """`options_of` gives the options of a config group, for `glob(...)`."""
    match = re.fullmatch(r"(?s)(\+\+|\+|~|)([^=\s]+)(?:=(.*))?", text)
    if not match or (match[3] is None and match[1] != "~"):
        raise UsageError(f"'{text}' is not an override. Write key=value, with no spaces around the =.")
    prefix, key, value = match[1], match[2], match[3] or ""
    secrets.remember_password(value)
    if secrets.is_secret_key(key) and "${" not in value:
        secrets.remember(value)
    texts: dict[str, str] = {}
    try:
        parsed = OverridesParser.create().parse_override(f"key={_masked(key, value, multirun, texts)}")
    except (HydraException, ValueError) as error:
        raise UsageError(
            f"'{text}' cannot be read. Check its brackets and quotes: {str(error).splitlines()[0]}"
        ) from error
    if parsed.is_interval_sweep():
        raise UsageError(
            f"{text}: an interval is no list of values. Use range(start,stop,step), or list them."
        )
    if not parsed.is_sweep_override():
        found = [parsed.value()]
    elif parsed.is_discrete_sweep() and hasattr(parsed._value, "filter"):
        found = parsed._value.filter(options_of(key))  # type: ignore[union-attr]
    else:
        found = [parsed._convert_value(one) for one in islice(parsed.sweep_iterator(), limits.JOBS + 1)]
    if not found:
        raise UsageError(f"{text} gives no value. Check its range or pattern.")
    return Override(
        key, prefix, tuple(_unmasked(one, texts) for one in found), parsed.is_sweep_override(), text
    )


def _masked(key: str, value: str, multirun: bool, texts: dict[str, str]) -> str:
    """The value with a plain word in the place of each piece of text, which goes to `texts`."""
    as_text, single = is_text_key(key), bool(re.fullmatch(_ONE_TEXT, key))

    def word(text: str) -> str:
        texts[f"_text{len(texts)}_"] = text
        return f"_text{len(texts) - 1}_"

    def element(text: str, depth: int) -> str:
        text = text.strip() or text
        if _QUOTED.fullmatch(text) or (_CALL.fullmatch(text) and not depth) or (text == "null" and not depth):
            return text
        inside = _pieces(text[1:-1]) if _CLOSERS.get(text[:1]) == text[-1:] else None
        if inside is not None and text[0] == "[" and not (single or (as_text and depth)):
            return f"[{','.join(element(item, depth + 1) for item in inside if item.strip())}]"
        if inside is not None and text[0] == "{" and not as_text:
            pairs = [item.partition(":") for item in inside if item.strip()]
            return (
                "{"
                + ",".join(
                    word(name.strip().strip("'\"")) + ":" + element(item, depth + 1)
                    for name, _, item in pairs
                )
                + "}"
            )
        if text[:1] in ("[", "{") and not as_text:
            raise ValueError("a bracket is not closed")
        return text if _PLAIN.fullmatch(text) and not as_text else word(text.replace("\\ ", " "))

    choices = _pieces(value)
    if choices is None and value[:1] == "[" and not single:
        raise ValueError("a bracket is not closed")
    whole = choices is None or not all(choices) or (single and not multirun)
    return ",".join(element(choice, 0) for choice in ([value] if whole else choices or ()))


def _pieces(text: str) -> list[str] | None:
    """Divided at the commas outside brackets and quotes. None where the brackets do not pair up."""
    pieces, open_ones, start, place = [], [], 0, 0
    while place < len(text):
        begins = place == 0 or text[place - 1] in "[{(,:"
        if begins and (quoted := _QUOTED.match(text, place)):
            place = quoted.end()
            continue
        sign = text[place]
        if sign in _CLOSERS:
            open_ones.append(_CLOSERS[sign])
        elif sign in "]})":
            if not open_ones:
                return None
            open_ones.pop()  # of any shape, since labels such as (0,5] are real
        elif sign == "," and not open_ones:
            pieces.append(text[start:place])
            start = place + 1
        place += 1
    return None if open_ones else [*pieces, text[start:]]


def _unmasked(value: Any, texts: dict[str, str]) -> Any:
    if isinstance(value, list):
        return [_unmasked(item, texts) for item in value]
    if isinstance(value, dict):
        return {_unmasked(key, texts): _unmasked(item, texts) for key, item in value.items()}
    return texts.get(value, value) if isinstance(value, str) else value
