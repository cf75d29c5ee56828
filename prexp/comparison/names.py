"""What a comparison calls its methods, its data sets and its rankings."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from prexp.core.errors import UsageError, suggestion
from prexp.core.record import JobRecord
from prexp.core.settings import Naming, Setting


class Names:
    """`aliases` are the user's own names. Each replaces one or more whole words, such as `knn k=5`."""

    def __init__(self, records: Sequence[JobRecord], aliases: Mapping[str, str]) -> None:
        self._naming = Naming(record.varied for record in records)
        self._aliases = aliases
        for old, new in aliases.items():
            if not all(isinstance(name, str) and name.strip() for name in (old, new)):
                raise UsageError(f"{old!r} cannot be renamed to {new!r}. Both must be text, and not empty.")
        self._pattern = _whole_words(sorted(aliases, key=len, reverse=True))
        if aliases:
            self._check(records)

    def of(self, setting: Setting) -> str:
        """The name of some of the swept keys and their values."""
        return self.aliased(self._naming.name(setting))

    def of_value(self, key: str, value: object) -> str:
        """For a place where the key goes without saying, such as an axis."""
        return self.of({key: value}).removeprefix(f"{key.rpartition('.')[2]}=")

    def of_data(self, record: JobRecord) -> str:
        """The name of the job's data set."""
        return self.aliased(record.data.name)

    def aliased(self, name: str) -> str:
        """With the user's own names in the place of prexp's."""
        return self._pattern.sub(lambda found: self._aliases[found[0]], name) if self._aliases else name

    def _check(self, records: Sequence[JobRecord]) -> None:
        jobs = list(dict.fromkeys(record.name for record in records))
        names = [*jobs, *dict.fromkeys(record.data.name for record in records)]
        for old in self._aliases:
            if not any(map(_whole_words([old]).search, names)):
                words = dict.fromkeys(word for name in names for word in name.split())
                raise UsageError(f"There is no '{old}' to rename. {suggestion(old, words)}")
        for name, count in Counter(map(self.aliased, jobs)).items():
            if count > 1:
                raise UsageError(f"{count} jobs would be called '{name}'. Give them different names.")


def common_setting(settings: Sequence[Setting]) -> dict[str, object]:
    """The keys that have the same value in all."""
    first, *others = settings
    return {
        key: value
        for key, value in first.items()
        if all(key in other and other[key] == value for other in others)
    }


def _whole_words(phrases: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, phrases))})(?!\S)")
