"""The words of an ARFF line as Weka divides them, and the header of an ARFF or KEEL file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from prexp.datasets.columns.values import shortened

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[^\0- ,%'"{{}}]+|[{{}}'"]""")
_NOT_PLAIN = re.compile(r"""[%'"{}]|[^\t\n -~]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_KINDS = {"numeric": "number", "real": "number", "integer": "number", "string": "string", "date": "date"}
# Java's letters for the parts of a date. Of two patterns for one letter, the longer comes first.
_DATE_PARTS = {
    **{"yyy+|y": "%Y", "yy": "%y", "MMMM+": "%B", "MMM": "%b", "MM?": "%m", "d+": "%d", "D+": "%j"},
    **{"H+": "%H", "h+": "%I", "m+": "%M", "s+": "%S", "S+": "%f", "a+": "%p", "EEEE+": "%A", "E+": "%a"},
    **{"Z+|X+": "%z", "z+": "%Z"},
}


def tokens(line: str) -> list[str]:
    """Commas and spaces both divide, and % starts a comment. Quoted tokens keep their quotes."""
    if not _NOT_PLAIN.search(line):
        return line.replace(",", " ").split()
    found = _TOKEN.findall(line)
    if "'" in found or '"' in found:
        raise ValueError("a quote is not closed")
    return found[:-1] if found and found[-1].startswith("%") else found


def unquoted(token: str) -> str:
    if not token.startswith(("'", '"')):
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def between_commas(text: str) -> list[str]:
    """As KEEL and some other programs divide a line, whose values may have spaces and no quotes."""
    return [piece.strip() for piece in text.split(",")]


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # number, category, string or date
    levels: tuple[str, ...] = ()
    date_format: str = ""


@dataclass
class Header:
    attributes: list[Attribute] = field(default_factory=list)
    labels: int = 0  # as MEKA counts them in the relation's name: the first so many, or the last if negative
    # Only KEEL has these.
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, lines: Iterator[str]) -> "Header":
        """Reads up to the line @data."""
        header = cls()
        for line in lines:
            keyword, *words = tokens(line) or [""]
            match keyword.lower():
                case "@data" if header.attributes:
                    return header
                case "@attribute" if len(words) > 1:
                    header.attributes.append(_attribute(words, line))
                case "@inputs" | "@input":
                    header.inputs += map(unquoted, words)
                case "@outputs" | "@output":
                    header.outputs += map(unquoted, words)
                case "@relation" if count := re.search(r":.*-C (-?\d+)", line):
                    header.labels = int(count[1])
                case "@relation" | "":
                    pass
                case _:
                    raise ValueError(f"'{shortened(line)}' is no line of an ARFF header")
        raise ValueError("the file ends before @data")

    @property
    def targets(self) -> tuple[int, ...] | None:
        """The positions of those that KEEL or MEKA names."""
        names = [attribute.name for attribute in self.attributes]
        if self.labels:
            positions = tuple(range(len(names)))
            return positions[: self.labels] if self.labels > 0 else positions[self.labels :]
        if unknown := {*self.inputs, *self.outputs} - set(names):
            raise ValueError(f"the header has no attribute '{min(unknown)}'")
        return tuple(map(names.index, self.outputs)) or None


def _attribute(words: list[str], line: str) -> Attribute:
    name = unquoted(words[0])
    if words[1] == "{":
        listed = words[2 : words.index("}") if "}" in words else None]
        spaced = between_commas(line.partition("{")[2].rpartition("}")[0])
        levels = [
            *map(unquoted, listed),
            *(level for level in spaced if re.fullmatch(r"[^'\"]+ [^'\"]+", level)),
        ]
        return Attribute(name, "category", tuple(levels))
    kind = words[1].lower().partition("[")[0]  # KEEL adds a range
    if kind == "relational":
        raise NotImplementedError(f"the relational attribute '{name}'")
    if kind not in _KINDS:
        raise ValueError(f"'{words[1]}' is no type of attribute. A name with spaces needs quotes")
    pattern = unquoted(words[2]) if kind == "date" and words[2:3] not in ([], ["{"]) else ""
    return Attribute(name, _KINDS[kind], date_format=_strptime_format(pattern))


def _strptime_format(java: str) -> str:
    def part(match: re.Match[str]) -> str:
        if not match[1]:
            return "%%" if match[0] == "%" else match[0][1:-1].replace("%", "%%") or "'"
        for letters, code in _DATE_PARTS.items():
            if re.fullmatch(letters, match[0]):
                return code
        raise ValueError(f"the '{match[0]}' of the date format is not read")

    return re.sub(r"'[^']*'|%|([A-Za-z])\1*", part, java)
