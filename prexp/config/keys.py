"""Sets keys in a composed config, and knows which keys a config can have."""

from typing import Any, get_args, get_origin

from prexp.core import schema
from prexp.core.errors import suggestion
from prexp.core.record import flattened

GRID = "selection.grid"


def objection(config: dict[str, Any], key: str, adding: bool) -> str | None:
    """Why this config cannot have the key. An estimator's parameter that its YAML lacks needs `adding`."""
    node: Any = config
    section: type[schema.Section] | None = schema.JobConfig
    parts = key.split(".")
    for depth, part in enumerate(parts):
        owner = ".".join(parts[:depth])
        if owner in schema.LEARNER_GROUPS and node is None:
            example = "kmeans" if owner == "clusterer" else "knn"
            return f"this job has no {owner}. Choose one, as in {owner}={example}."
        if owner == GRID:
            return None
        node = dict(enumerate(node)) if isinstance(node, list) else node if isinstance(node, dict) else {}
        present = {str(name): value for name, value in node.items()}
        fields = section.model_fields if section else {}
        is_open = section is None or "_target_" in present
        if part not in present and part not in fields:
            if adding and is_open:
                return None
            if owner == "selection" and present.get("method") == "none":
                return "it is for nested selection. Add selection=nested."
            valid = [name for name in {**present, **fields} if name not in ("_target_", "method", "source")]
            if owner == "dataset" and part in schema.FileData.model_fields:
                return "it is a key of dataset=file. Add dataset=file."
            more = f" To set a parameter that is not among them, write +{key}." if is_open else ""
            return f"there is no such key. {suggestion(part, valid) if valid else ''}{more}"
        node = present.get(part)
        section = _section(fields[part].annotation, node) if part in fields else None
    return None


def _section(annotation: Any, node: Any) -> type[schema.Section] | None:
    """The model that describes the node, of those that its field allows."""
    for model in () if get_origin(annotation) is dict else (annotation, *get_args(annotation)):
        if isinstance(model, type) and issubclass(model, schema.Section):
            tags = [
                name
                for name in ("source", "method")
                if name in model.model_fields and model.model_fields[name].is_required()
            ]
            if all(
                isinstance(node, dict) and node.get(tag) in get_args(model.model_fields[tag].annotation)
                for tag in tags
            ):
                return model
    return None


def assign(config: dict[str, Any], key: str, value: Any, delete: bool = False) -> None:
    """A mapping is merged into a mapping, as Hydra does. A grid is kept flat, with dotted keys."""
    *path, last = (
        [*GRID.split("."), key.removeprefix(f"{GRID}.")] if key.startswith(f"{GRID}.") else key.split(".")
    )
    node: Any = config
    for part in path:
        if isinstance(node, dict) and not isinstance(node.get(part), dict | list):
            node[part] = {}
        node = node[int(part) if isinstance(node, list) else part]
    place: Any = int(last) if isinstance(node, list) else last
    if delete:
        node.pop(place) if isinstance(node, list) else node.pop(place, None)
    elif isinstance(node, dict):
        _merge(node, place, value)
    else:
        node[place] = value
    if key.startswith(GRID) and isinstance(grid := config["selection"].get("grid"), dict):
        config["selection"]["grid"] = flattened(grid)


def _merge(node: dict[str, Any], name: str, value: Any) -> None:
    if isinstance(value, dict) and isinstance(node.get(name), dict):
        for inner, item in value.items():
            _merge(node[name], inner, item)
    else:
        node[name] = value
