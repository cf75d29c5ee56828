"""Settings as an alert spells them, so that they can be pasted into a shell."""

import re
import shlex
from collections.abc import Sequence


def setting(key: str, value: str | Sequence[str]) -> str:
    """An override that gives a key a text, or a list of texts."""
    if isinstance(value, str):
        override = f"{key}={_quoted(value)}"
    else:
        override = f"{key}=[{','.join(map(_quoted, value))}]"
    if "'" not in override:
        return override
    return shlex.quote(override) if re.search(r'["$`!\\]', override) else f'"{override}"'


def _quoted(text: str) -> str:
    is_word = re.fullmatch(r"[^\W\d]\w*", text) and text.lower() not in (
        "null",
        "true",
        "false",
        "inf",
        "nan",
    )
    if is_word or re.fullmatch("0|[1-9][0-9]*", text):
        return text
    return "'" + text.replace("'", "\\'").replace("${", "\\${") + "'"
