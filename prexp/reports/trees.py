"""Trees to be shown, as plain data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Trees:
    """One under the other. A tree is a list of its label and its children, and a leaf is a text."""

    title: str
    captions: list[str]
    trees: list[list]
    shows_rows: bool = True
