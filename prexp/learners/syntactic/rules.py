"""Reads the context-free rules that a user has written."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from prexp.core.errors import UsageError, listing, suggestion

EMPTY = "ε"
_ARROWS = ("->", "→")
_TOKEN = re.compile(r"""\s*('[^']*'|"[^"]*"|->|→|\||#.*|(?:(?!->)[^\s'"|#→])+|\S)""")
_PROBABILITY = re.compile(r"\[\d*\.\d+\]")
_EXAMPLE = "S -> a S b | a b"


class Symbol(NamedTuple):
    text: str
    is_terminal: bool


class Production(NamedTuple):
    """One alternative of a rule."""

    head: str
    body: tuple[Symbol, ...]

    def __str__(self) -> str:
        words = [repr(text) if is_terminal else text for text, is_terminal in self.body]
        return f"{self.head} -> {' '.join(words) or EMPTY}"


def symbols_of(string: str, unit: str) -> Sequence[str]:
    """`unit` is "characters" or "words"."""
    return string.split() if unit == "words" else string


def productions_in(rules: object, unit: str, key: str) -> list[Production]:
    """The first one's head is the start symbol. `rules` is a text with a rule a line, or a list of those."""
    texts = rules if isinstance(rules, list) else [rules]
    if not all(isinstance(text, str) for text in texts):
        raise UsageError(f"{key} must be a text with a rule on each line, such as: {_EXAMPLE}")
    written = _alternatives([line for text in texts for line in str(text).splitlines()], key)
    heads = list(dict.fromkeys(head for head, _ in written))
    productions = [
        Production(head, tuple(one for token in tokens for one in _symbols(token, heads, unit, key)))
        for head, tokens in written
    ]
    _check_all_are_of_use(productions, heads, key)
    return list(dict.fromkeys(productions))


def _alternatives(lines: list[str], key: str) -> list[tuple[str, list[str]]]:
    """A line that begins with a bar goes on with the rule above it."""
    found: list[tuple[str, list[str]]] = []
    for line in lines:
        tokens = [token for token in _TOKEN.findall(line) if not token.startswith("#")]
        if not tokens:
            continue
        if found and tokens[0] == "|":
            head = found[-1][0]
        elif len(tokens) > 1 and tokens[1] in _ARROWS and tokens[0][0] not in "'\"|":
            head, tokens = tokens[0], ["|", *tokens[2:]]
        else:
            raise UsageError(
                f"{key}: `{line.strip()}` is no rule. Write the rules themselves, each like: {_EXAMPLE}"
            )
        first = len(found)
        for token in tokens:
            if token in _ARROWS:
                raise UsageError(f"{key}: `{line.strip()}` has two arrows. Give each rule its own line.")
            if token in ("'", '"'):
                raise UsageError(f"{key}: `{line.strip()}` leaves a quote open. Close it.")
            if token == "|":
                found.append((head, []))
            else:
                found[-1][1].append(token)
        if not all(tokens for _, tokens in found[first:]):
            raise UsageError(
                f"{key}: `{line.strip()}` has an alternative with nothing in it. Write '' or {EMPTY} for the "
                "empty string, and put a | or # that is a terminal in quotes."
            )
    if not found:
        raise UsageError(f"{key} has no rule. Write one, such as: {_EXAMPLE}")
    return found


def _symbols(token: str, heads: list[str], unit: str, key: str) -> list[Symbol]:
    if token in heads:
        return [Symbol(token, False)]
    if token == EMPTY:
        return []
    if token[0] in "'\"":
        return [Symbol(text, True) for text in symbols_of(token[1:-1], unit)]
    if _PROBABILITY.fullmatch(token):
        raise UsageError(f"{key}: the probabilities are fitted to the training strings. Remove {token}.")
    if unit == "characters" and len(token) > 1:
        raise UsageError(
            f"{key}: {token} has no rule. {suggestion(token, heads)} For those characters write '{token}' "
            "in quotes, and for whole words set classifier.symbols=words."
        )
    return [Symbol(token, True)]


def _check_all_are_of_use(productions: list[Production], heads: list[str], key: str) -> None:
    needs = [(head, {one.text for one in body if not one.is_terminal}) for head, body in productions]
    ending: set[str] = set()
    while more := {head for head, names in needs if names <= ending} - ending:
        ending |= more
    if endless := [head for head in heads if head not in ending]:
        raise UsageError(f"{key}: no string comes of {listing(endless)}. Add an alternative that ends.")
    reached = {heads[0]}
    while more := {name for head, names in needs if head in reached for name in names} - reached:
        reached |= more
    if idle := [head for head in heads if head not in reached]:
        raise UsageError(
            f"{key}: nothing leads from the start symbol {heads[0]} to {listing(idle)}. "
            "Put the start symbol's rule first, and remove the rules that are not used."
        )
