"""Keeps passwords, and values that a config takes from the environment, out of all output."""

import os
import re
from urllib.parse import unquote

MASK = "***"
_PASSWORD = re.compile(r"(?<=://)([^/:@\s]*:)(\S+)(?=@)|(?i:([?&](?:password|pwd|token)=))([^&\s']+)")
_SECRET_KEY = re.compile(r"(?i)(password|secret|token|api_?key)$")
# A shorter value, such as a number of folds, would be found all over any text.
_SHORTEST = 5
_known: dict[str, str] = {}


def remember(value: str, shown_as: str = MASK) -> None:
    if len(value) >= _SHORTEST:
        _known[value] = shown_as


def remember_password(uri: str) -> None:
    for match in _PASSWORD.finditer(uri):
        for form in (match[2] or match[4], unquote(match[2] or match[4])):
            # A password that is also the user's or the database's name is masked where it stands as one.
            if uri.count(form) <= 1:
                remember(form)


def remember_variable(name: str) -> None:
    remember(os.environ.get(name, ""), f"${{oc.env:{name}}}")


def known() -> dict[str, str]:
    """Each secret and what stands for it, for another process to `remember`."""
    return dict(_known)


def is_secret_key(key: str) -> bool:
    return bool(_SECRET_KEY.search(key))


def without_password(text: str) -> str:
    return _PASSWORD.sub(lambda match: (match[1] or match[3]) + MASK, text)


def redacted(text: str) -> str:
    for value in sorted(_known, key=len, reverse=True):
        text = text.replace(value, _known[value])
    return without_password(text)
