"""Config values and settings, as they are shown."""

from typing import Any


def shown(value: Any) -> str:
    """A config value, as it would be typed."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(shown, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{key}:{shown(item)}' for key, item in value.items())}}}"
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def setting_name(setting: dict[str, Any]) -> str:
    """Short, as in `knn k=3`. A key keeps its group where two would be alike, or it says too little."""
    leaves = [key.rpartition(".")[2] for key in setting]
    return " ".join(
        shown(value)
        if key in ("dataset", "classifier", "regressor", "clusterer")
        else f"{leaf if leaves.count(leaf) == 1 else key}={shown(value)}"
        for leaf, (key, value) in zip(leaves, setting.items(), strict=True)
    )
