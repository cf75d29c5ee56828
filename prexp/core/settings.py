"""Config values and settings, as they are shown, and the names of jobs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from itertools import takewhile
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prexp.core.record import JobRecord

Setting = Mapping[str, object]

# Their values need no key to be understood.
_SELF_EVIDENT = ("dataset", "classifier", "regressor", "clusterer")
_COST_KEYS = ("cost.matrix", "cost.per_label")
_SHORT = 20  # characters of a value
_IN_VIEW = 30  # characters of a name that narrow columns and legends show


def shown(value: object) -> str:
    """A config value, as it would be typed."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(shown, value)) + "]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{shown(item)}" for key, item in value.items()) + "}"
    return str(value)


def setting_name(setting: Setting) -> str:
    """Short, as in `knn k=3`. Paths stay whole, since only a `Naming` knows which part tells them apart."""
    return Naming([]).name(setting)


def job_names(settings: Sequence[Setting]) -> list[str]:
    """Those of one sweep. Where their beginnings would be alike, each begins with the job's number."""
    naming = Naming(settings)
    names = [naming.name(setting) for setting in settings]
    if len({name[:_IN_VIEW] for name in names}) == len(names):
        return names
    return [f"#{position} {name}".rstrip() for position, name in enumerate(names)]


def name_key(records: Sequence["JobRecord"]) -> dict[str, str]:
    """What each shortened word in these jobs' names stands for."""
    naming = Naming(record.varied for record in records)
    meanings: dict[str, dict[str, None]] = {}
    for record in records:
        words = naming.words(record.varied)
        for key, value in record.varied.items():
            meaning = f"{key}={shown(value)}"
            if _is_costs(key, value):
                # Rejection has its own word in the name.
                meaning += f" ({record.costs.partition('; rejecting costs ')[0]})" if record.costs else ""
            elif words[key].endswith(shown(value)):
                continue
            meanings.setdefault(words[key], {})[meaning] = None
    return {word: " or ".join(found) for word, found in meanings.items()}


class Naming:
    """Names for the settings of some jobs, and for parts of them. Different settings keep different names."""

    def __init__(self, settings: Iterable[Setting]) -> None:
        texts: dict[str, set[str]] = {}
        for setting in settings:
            for key, value in setting.items():
                if isinstance(value, str):
                    texts.setdefault(key, set()).add(value)
        self._short = {key: _shortened(key, values) for key, values in texts.items()}

    def name(self, setting: Setting) -> str:
        """As in `knn k=3`."""
        return " ".join(self.words(setting).values())

    def words(self, setting: Setting) -> dict[str, str]:
        """That of each key. A key keeps its group only where two would be alike."""
        leaves = [key.rpartition(".")[2] for key in setting]
        words = {}
        for leaf, (key, value) in zip(leaves, setting.items(), strict=True):
            text = self._short.get(key, {}).get(shown(value), shown(value))
            if _is_costs(key, value):
                words[key] = f"costs={_costs_name(value)}"
            elif key in _SELF_EVIDENT or (key == "dataset.path" and text):
                words[key] = text
            else:
                words[key] = f"{leaf if leaves.count(leaf) == 1 else key}={text}"
        return words


def _is_costs(key: str, value: object) -> bool:
    return key in _COST_KEYS and not isinstance(value, str)


def _costs_name(matrix: object) -> str:
    """The same in every sweep: `1:5` where a mistake's cost depends only on its row, and else a digest."""
    if matrix is None:
        return "default"
    if isinstance(matrix, list) and all(isinstance(row, list) and len(row) == len(matrix) for row in matrix):
        is_free = all(row[place] == 0 for place, row in enumerate(matrix))
        mistakes = [set(map(shown, row[:place] + row[place + 1 :])) for place, row in enumerate(matrix)]
        if is_free and all(len(costs) == 1 for costs in mistakes):
            name = ":".join(costs.pop() for costs in mistakes)
            if len(name) <= _SHORT:
                return name
    return "#" + sha256(shown(matrix).encode()).hexdigest()[:5]


def _shortened(key: str, values: set[str]) -> dict[str, str]:
    """A path keeps as few of its last parts as tell it from the others, and so does a class's dotted name."""
    if key.endswith("_target_"):
        tails = _tails(values, r"\.")
    elif key.endswith(("path", "file", "folder", "model")):
        tails = _tails(values, r"[/\\]")
    else:
        tails = {value: value for value in values}
    if all(len(tail) <= _SHORT for tail in tails.values()):
        return tails
    cores = _cores(set(tails.values()))
    return {value: cores[tail] for value, tail in tails.items()}


def _tails(values: set[str], separator: str) -> dict[str, str]:
    def tail(value: str, parts: int) -> str:
        starts = [0, *(found.end() for found in re.finditer(f"{separator}(?!$)", value))]
        return value[starts[-min(parts, len(starts))] :]

    parts = 1
    while len({tail(value, parts) for value in values}) < len(values):
        parts += 1
    return {value: tail(value, parts) for value in values}


def _cores(texts: set[str]) -> dict[str, str]:
    """Without the words that all begin or end with, as `…site_a…`."""
    words = {text: re.findall(r"[^\W_]+|[\W_]", text) for text in texts}
    first, last = _in_common(words.values()), _in_common(one[::-1] for one in words.values())
    if any(first + last >= len(one) for one in words.values()):
        return {text: text for text in texts}
    return {
        text: ("…" if first else "") + "".join(one[first : len(one) - last]) + ("…" if last else "")
        for text, one in words.items()
    }


def _in_common(sequences: Iterable[Sequence[str]]) -> int:
    """How many words all begin with, unless they are as short as a file's ending."""
    alike = list(takewhile(lambda words: len(set(words)) == 1, zip(*sequences, strict=False)))
    return len(alike) if sum(len(words[0]) for words in alike) > len(".parquet") else 0
