"""Writes a table as a LaTeX tabular that needs no package, and compiles whatever its text."""

import re
import unicodedata
from collections.abc import Sequence

from prexp.reports.displays import Marked, Table
from prexp.reports.tables import as_text

_GREEK = {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"}
_SIGNS = (
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {letter: f"$\\{name}$" for letter, name in _GREEK.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would belong to the line break before it.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "±": r"$\pm$",
        "≤": r"$\le$",
        "≥": r"$\ge$",
        "×": r"$\times$",
        "…": r"\dots{}",
        "λ": r"$\lambda$",  # which Unicode spells otherwise
    }
)
# The letters that pdfLaTeX's default fonts have.
_PLAIN = re.compile(r"[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")
_FALLBACK = (
    "% Where pdfLaTeX lacks a letter, it prints the second argument.\n"
    r"\providecommand{\anyletter}[2]{\ifdefined\Umathchar#1\else\ifdefined\CJK#1\else#2\fi\fi}%"
    "\n"
)


def latex(table: Table, caption: str = "") -> str:
    """Its numbers are rounded. The caption is a comment, since the paper has its own place for it."""
    lines = [_line(row) for row in table.rows]
    body = len(lines) - table.footer_rows
    parts = [_line(table.header), "".join(lines[:body]), "".join(lines[body:])]
    opening = "\\begin{tabular}{" + "l" * max(1, len(table.header)) + "}\n"
    tabular = "\\hline\n".join([opening, *filter(None, parts), "\\end{tabular}\n"])
    comment = f"% {_escaped(caption.replace('†', 'A dagger'))}\n" if caption else ""
    return comment + (_FALLBACK if "\\anyletter" in tabular else "") + tabular


def _line(cells: Sequence[object]) -> str:
    return " & ".join(map(_cell, cells)) + " \\\\\n"


def _cell(cell: object) -> str:
    if not isinstance(cell, Marked):
        return _escaped(as_text(cell))
    text = re.sub("^-", "$-$", _escaped(cell.text))
    if cell.is_best:
        return rf"\textbf{{{text}}}"
    return text + r"$^\dagger$" * cell.is_close


def _escaped(text: str) -> str:
    letters = unicodedata.normalize("NFC", " ".join(text.split()))
    return re.sub("-(?=-)", "-{}", "".join(map(_letter, letters)))


def _letter(letter: str) -> str:
    if letter in _SIGNS:
        return _SIGNS[letter]
    if _PLAIN.fullmatch(letter):
        return letter
    if not letter.isprintable():
        return ""
    plain = unicodedata.normalize("NFKD", letter).encode("ascii", "ignore").decode()
    return rf"\anyletter{{{letter}}}{{{plain if plain.isalnum() else f'U+{ord(letter):04X}'}}}"
