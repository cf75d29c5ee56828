"""Finds the columns that a config names."""

import re
from collections.abc import Sequence

from prexp.core import schema
from prexp.core.dataset import Column
from prexp.core.errors import UsageError, suggestion
from prexp.core.labels import as_number, sorted_labels
from prexp.datasets.advice import setting
from prexp.datasets.sheet import Sheet, cell_text

RANGE = re.compile(r"(-?\d+)?:(-?\d+)?")
_POSITION = re.compile(r"-?\d+")
_ROLES = {"drop": "dropped", "sequence": "sequence id"}
# The keys that may also name a column to which the first key gives its role.
_COMPATIBLE = {
    "target": ("roles.category", "roles.number"),
    "group": ("drop", "roles.identifier", "roles.category", "roles.number"),
    "drop": ("roles.identifier", "roles.category", "roles.number", "roles.date"),
    "sequence": ("drop",),
    "time": ("drop", "roles.date", "roles.number"),
    "weight": ("drop", "roles.number"),
}


def folded(name: str) -> str:
    return " ".join(cell_text(name).split()).casefold()


def matches(given: str, names: Sequence[str]) -> list[int]:
    """By name, then in any letter case, then as a position or a range of positions."""
    if given in names:
        return [names.index(given)]
    wanted = folded(given)
    alike = [position for position, name in enumerate(names) if folded(name) == wanted]
    if alike:
        return alike if len(alike) == 1 else []
    if ends := RANGE.fullmatch(given):
        start, stop = (None if end is None else int(end) for end in ends.groups())
        inside = all(abs(end or 0) <= len(names) for end in (start, stop))
        return list(range(len(names))[start:stop]) if inside else []
    if _POSITION.fullmatch(given) and -len(names) <= int(given) < len(names):
        return [int(given) % len(names)]
    return []


def find(given: str, sheet: Sheet, key: str) -> list[int]:
    """The columns that match. `key` begins the message if none does."""
    if found := matches(given, sheet.names):
        return found
    positions = f"Give a position from 0 to {len(sheet.names) - 1}"
    if _POSITION.fullmatch(given) or RANGE.fullmatch(given):
        cure = f"{positions}."
    elif cure_by_layout := _cure_by_layout(given, sheet):
        cure = cure_by_layout
    elif cure_for_commas := _cure_for_commas(given, sheet, key):
        cure = cure_for_commas
    elif sheet.named:
        cure = suggestion(given, sheet.names)
    else:
        cure = f"It was read as having no header. {positions}, or set dataset.header=true."
    raise UsageError(f"{key}: {sheet.source} has no column '{given}'. {cure}")


def _cure_for_commas(given: str, sheet: Sheet, key: str) -> str | None:
    """On the command line, a comma may be a part of a name or may divide two names."""
    pieces = [piece.strip() for piece in given.split(",")]
    if key == "dataset.target" and len(pieces) > 1 and all(matches(piece, sheet.names) for piece in pieces):
        return f"For several labels, set {setting(key, pieces)}. To try each in turn, add -m."
    for name in sheet.names:
        if "," in name and given in map(str.strip, name.split(",")):
            return f"A name with a comma needs quotes, as in {setting(key, name)}."
    return None


def _cure_by_layout(given: str, sheet: Sheet) -> str | None:
    """For a name that stands in the first row of data, or in the first column."""
    if sheet.rows_above is None:
        return None
    first_row = sheet.row(0)
    if sheet.named and given in first_row[1:]:
        return f"The next row has that name. If it is the header, set dataset.skip={sheet.rows_above}."
    if given in sheet.words(0).levels and (sheet.named or given != first_row[0]):
        return "A row has that name. If each column is a sample, set dataset.transpose=true."
    return None


def columns_named(given: str, columns: Sequence[Column]) -> list[Column]:
    """Those that a key with this value names."""
    return [columns[position] for position in matches(given, [column.name for column in columns])]


def only_one(positions: Sequence[int], key: str) -> int:
    """Refuses a range where a key takes one column."""
    if len(positions) > 1:
        raise UsageError(f"{key} names {len(positions):,} columns. Name one.")
    return positions[0]


def long_table(columns: Sequence[Column]) -> list[Column]:
    """The columns that make the sequences of a long table. Other data has none."""
    if not any(column.role == "sequence id" for column in columns):
        return []
    return [column for column in columns if column.role in ("channel", "sequence id", "time")]


def in_natural_order(names: Sequence[str]) -> list[str]:
    """Numbers by their value, and 'site 2' before 'site 10'."""
    if all(as_number(name) is not None for name in names):
        return list(sorted_labels(names))

    def padded(name: str) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())

    return sorted(sorted(names), key=padded)


def in_order(columns: Sequence[Column], count: int) -> Sequence[Column]:
    """Which of the training data's columns a file has, going by their number alone. Empty if none fits."""
    steps = long_table(columns)
    layouts = (
        columns,
        [column for column in columns if column.role != "target"],
        [column for column in columns if column.is_input or column.cost_names or column in steps],
    )
    return next((layout for layout in layouts if len(layout) == count), ())


def named_columns(config: schema.TableData) -> dict[str, list[str]]:
    """What each key of the config names."""
    keys = {}
    for key in ("target", "group", "sequence", "time", "weight"):
        given = getattr(config, key)
        keys[key] = [given] if isinstance(given, str) else given or []
    roles = {f"roles.{role}": names for role, names in config.roles}
    return keys | {"drop": config.drop, "text": config.text, "subgroups": config.subgroups} | roles


def verbatim(config: schema.TableData, names: Sequence[str]) -> set[int]:
    """The columns that the config makes labels of. They are kept as text, since 007 is not 7 there."""
    keys = named_columns(config)
    given = keys["target"] or ["-1:"]
    for key in ("group", "sequence", "text", "roles.category"):
        given = given + keys[key]
    return {position for name in given for position in matches(name, names)}


def target_positions(sheet: Sheet, config: schema.TableData) -> list[int]:
    """Those that the config names, else those that the format states, else the last."""
    given = named_columns(config)["target"]
    if not given:
        return [len(sheet.names) - 1] if sheet.targets is None else list(sheet.targets)
    if _is_none(given, sheet):
        return []
    positions = [position for name in given for position in find(name, sheet, "dataset.target")]
    if len(set(positions)) < len(positions):
        raise UsageError("dataset.target names a column twice. Name each once.")
    return positions


def _is_none(given: list[str], sheet: Sheet) -> bool:
    return given == ["none"] and not matches("none", sheet.names)


def assigned_roles(sheet: Sheet, config: schema.TableData, targets: Sequence[int]) -> dict[int, str]:
    """The role of each column that the config names."""
    keys = dict.fromkeys(targets, "target")
    for key, names in named_columns(config).items():
        if key in ("target", "subgroups") or (key == "weight" and _is_none(names, sheet)):
            continue
        positions = [found for name in names for found in find(name, sheet, f"dataset.{key}")]
        if positions and key in ("time", "weight"):
            only_one(positions, f"dataset.{key}")
        for position in positions:
            first = keys.setdefault(position, key)
            if first != key and key not in _COMPATIBLE.get(first, ()):
                by_default = first == "target" and not config.target
                cure = " by default. Name the real target" if by_default else ". Change one of the two keys"
                raise UsageError(
                    f"dataset.{key} names the column '{sheet.names[position]}', which is also "
                    f"dataset.{first}{cure}."
                )
    return {position: _ROLES.get(key, key.removeprefix("roles.")) for position, key in keys.items()}
