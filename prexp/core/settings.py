"""Config values and settings, as they are shown."""

from collections.abc import Mapping

# Their values need no key to be understood.
_SELF_EVIDENT = ("dataset", "classifier", "regressor", "clusterer")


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


def setting_name(setting: Mapping[str, object]) -> str:
    """Short, as in `knn k=3`. A key keeps its group only where two would be alike."""
    leaves = [key.rpartition(".")[2] for key in setting]
    words = []
    for leaf, (key, value) in zip(leaves, setting.items(), strict=True):
        if key in _SELF_EVIDENT:
            words.append(shown(value))
        elif leaves.count(leaf) == 1:
            words.append(f"{leaf}={shown(value)}")
        else:
            words.append(f"{key}={shown(value)}")
    return " ".join(words)
