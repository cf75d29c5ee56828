"""Keeps passwords, and values that a config takes from the environment, out of all output.

A secret is masked in the value that brings it in, where its ends are known. It is also remembered, so that
`redacted` can take it out of text that prexp did not write, such as a library's error message.
"""

import json
import os
import re
from functools import lru_cache
from urllib.parse import quote, quote_plus, unquote

MASK = "***"

_SECRET_NAME = r"(?:password|passwd|secret|token|(?:api|access|secret)_?key)"
_SECRET_KEY = re.compile(rf"(?i){_SECRET_NAME}$")
# Each pattern has two groups: what leads up to a password, and the password.
_IN_QUERY = re.compile(rf"(?i)([?&](?:pwd|\w*{_SECRET_NAME})=)([^&]+)")
# The password runs to the last @, whatever it holds. The port of a web address is none.
_IN_ADDRESS = re.compile(r"(?s)((?<![\w+])(?!https?://[^/:@]*:\d+[/?])[\w+]+://[^/:]*:)(.+)(?=@)")
_IN_MAPPING = re.compile(rf"""(?i)([{{,]\s*\w*{_SECRET_NAME}\s*:\s*)(?!\$\{{)('[^']*'|"[^"]*"|[^,}}]+)""")
# An address that never passed through prexp, as one in a server's reply.
_IN_TEXT = re.compile(r"(://[^/:@\s]*:)([^/\s]+)(?=@)")
_NUMBER = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?")

# A shorter value would be found all over any text, so it is masked only where it stands in quotes.
_SHORTEST_BARE = 5
# A shorter value may be part of an ordinary word, so it is masked only where it stands as a word.
_SHORTEST_INSIDE_WORDS = 12

_known: dict[str, str] = {}


def remember(value: str, shown_as: str = MASK) -> None:
    """From now on, `redacted` puts `shown_as` in the place of the value."""
    if value.strip() and value not in (MASK, shown_as):
        _known[value] = shown_as


def remember_password(uri: str) -> None:
    """Remembers the passwords in one value, such as an address."""
    if not _may_hold_password(uri):
        return
    passwords = [match[2] for match in _IN_QUERY.finditer(uri)]
    for password in passwords:
        remember(f"={password}", f"={MASK}")
    for match in _IN_ADDRESS.finditer(_masked(_IN_QUERY, uri)):
        password = match[2]
        remember(f":{password}@", f":{MASK}@")
        # A library may take the first @ for the password's end, and name the rest as a host.
        passwords += [password, password.partition("@")[2]]
    for password in passwords:
        for form in (password, unquote(password)):
            # One that is also the user's or the database's name is masked only where it stands as a password.
            if "${" not in form and form not in without_password(uri):
                remember(form)


def remember_variable(name: str) -> None:
    """Remembers a value of the environment, which is then shown as the expression that names it."""
    value = os.environ.get(name, "")
    remember_password(value)
    remember(value, f"${{oc.env:{name}}}")


def known() -> dict[str, str]:
    """Each secret and what stands for it, for another process to `remember`."""
    return dict(_known)


@lru_cache(maxsize=4096)
def is_secret_key(key: str) -> bool:
    """Whether the key's name says that its value is a secret."""
    return bool(_SECRET_KEY.search(key))


def without_password(text: str) -> str:
    """One whole value, such as an address, with its passwords masked. For running text, use `redacted`."""
    if not _may_hold_password(text):
        return text
    return _masked(_IN_ADDRESS, _masked(_IN_QUERY, text))


def masked_argument(argument: str) -> str:
    """One word of a command line, with its secrets masked."""
    key, equals, value = argument.partition("=")
    if equals and is_secret_key(key) and "${" not in value:
        return f"{key}={MASK}"
    return without_password(_masked(_IN_MAPPING, argument))


def redacted(text: str) -> str:
    """Any text, with each remembered secret replaced, however the text has escaped it."""
    if secrets := known():
        pattern, replacements = _search_for(tuple(secrets.items()))
        text = pattern.sub(lambda match: replacements[match[0]], text)
    return _masked(_IN_TEXT, text)


def _may_hold_password(value: str) -> bool:
    """A quick look, since every value of every job passes here."""
    return "@" in value or "=" in value


def _masked(pattern: re.Pattern[str], text: str) -> str:
    def mask(match: re.Match[str]) -> str:
        if re.fullmatch(r"\$\{[^{},]*\}", match[2]):  # it names the password, and does not hold it
            return match[0]
        return match[1] + MASK

    return pattern.sub(mask, text)


@lru_cache(maxsize=1)
def _search_for(secrets: tuple[tuple[str, str], ...]) -> tuple[re.Pattern[str], dict[str, str]]:
    # What stands for a secret is kept as it is, so that text can be redacted twice.
    replacements = {shown_as: shown_as for _, shown_as in secrets}
    for value, shown_as in secrets:
        for form in _spellings(value):
            if _is_distinctive(value, shown_as):
                replacements[form] = shown_as
            else:
                replacements[f"'{form}'"] = f"'{shown_as}'"
                replacements[f'"{form}"'] = f'"{shown_as}"'
    longest_first = sorted(replacements, key=len, reverse=True)
    return re.compile("|".join(map(_pattern_of, longest_first))), replacements


def _is_distinctive(value: str, shown_as: str) -> bool:
    if shown_as == f":{MASK}@":
        return True
    if shown_as != MASK and _NUMBER.fullmatch(value):  # a setting such as 0.001 is also a figure
        return False
    return len(value) >= _SHORTEST_BARE


def _spellings(value: str) -> set[str]:
    """The value as Python, JSON, a shell, an address or a one-line message would write it."""
    forms = {value}
    for _ in range(2):  # an error often quotes another one
        for form in list(forms):
            forms.add(repr(form)[1:-1])
            forms.add(repr(form + '"')[1:-2])  # as it is inside text that has both kinds of quote
            forms.add(json.dumps(form)[1:-1])
            forms.add(json.dumps(form, ensure_ascii=False)[1:-1])
    forms |= {" ".join(form.split()) for form in forms}
    raw = value.encode(errors="surrogateescape")
    return forms | {quote(raw), quote(raw, safe=""), quote_plus(raw), value.replace("'", "'\"'\"'")}


def _pattern_of(form: str) -> str:
    pattern = re.escape(form)
    if len(form) >= _SHORTEST_INSIDE_WORDS:
        return pattern
    if form[0].isalnum():
        pattern = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt])|(?<=%[0-9A-F]{2}))" + pattern
    if form[-1].isalnum():
        pattern += "(?![A-Za-z0-9])"
    return pattern
