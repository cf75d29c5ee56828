"""Sets keys in a composed config, and knows which keys a config can have."""

from collections.abc import Callable
from typing import Any, get_args, get_origin

from prexp.core import schema
from prexp.core.errors import suggestion
from prexp.core.record import flattened
from prexp.core.schema.supervision_keys import METHOD_OF_KEY

Config = dict[str, Any]  # a config or a section of one, as YAML gives it
GRID, SPACE = "selection.grid", "selection.space"  # both are kept flat, with dotted keys
OWN_SPACE = "_space_"  # in a section of `WITH_SPACE`
WITH_SPACE = (*schema.LEARNER_GROUPS, "supervision")
_TAGS = ("source", "method")  # the keys that say which kind of section this is

# Why a part, given as its config, has no parameter of this name; None if it has.
ParameterCheck = Callable[[Config, str], str | None]


def objection(config: Config, key: str, adding: bool, ask_part: ParameterCheck | None = None) -> str | None:
    """Why this config cannot have the key. A part's parameter that it lacks needs `adding` or `ask_part`."""
    node: object = config
    section: type[schema.Section] | None = schema.JobConfig
    names = key.split(".")
    for depth, name in enumerate(names):
        owner = ".".join(names[:depth])
        if owner in schema.LEARNER_GROUPS and node is None:
            example = "kmeans" if owner == "clusterer" else "knn"
            return f"this job has no {owner}. Choose one, as in {owner}={example}."
        if owner in (GRID, SPACE):
            return None
        present = _children(node)
        if owner == "supervision" and METHOD_OF_KEY.get(name) not in (None, present.get("method")):
            return f"it is a key of supervision={METHOD_OF_KEY[name]}."
        fields = section.model_fields if section else {}
        if name not in present and name not in fields:
            if isinstance(node, list):
                return f"{owner} is a list of {len(node)}. Give a position from 0, or the whole list."
            is_open = section is None or "_target_" in present
            if adding and is_open:
                return None
            if ask_part and "_target_" in present:
                return ask_part(present, name)
            if owner == "selection" and name in ("budget", "search", "space"):
                return "it is for a search. Add selection=tuned."
            if owner == "selection" and name == "grid" and present.get("method") == "tuned":
                return "it is for selection=nested. Give selection=tuned its values in selection.space."
            if owner == "selection" and present.get("method") == "none":
                return "it is for nested selection. Add selection=nested."
            if owner == "dataset" and not is_open and name in schema.FileData.model_fields:
                return "it is a key of dataset=file. Add dataset=file."
            return _no_such_key(key, name, [*present, *fields], is_open)
        node = present.get(name)
        section = _section(fields[name].annotation, node) if name in fields else None
    return None


def _no_such_key(key: str, name: str, names: list[str], is_open: bool) -> str:
    valid = [one for one in dict.fromkeys(names) if one not in (*_TAGS, "part") and not one.startswith("_")]
    sentences = ["there is no such key."]
    if valid:
        sentences.append(suggestion(name, valid))
    if is_open:
        sentences.append(f"To set a parameter that is not among them, write +{key}.")
    return " ".join(sentences)


def _children(node: object) -> Config:
    if isinstance(node, list):
        return {str(position): item for position, item in enumerate(node)}
    if isinstance(node, dict):
        return {str(name): item for name, item in node.items()}
    return {}


def _section(annotation: object, node: object) -> type[schema.Section] | None:
    """The model that describes the node, of those that its field allows."""
    if get_origin(annotation) is dict:
        return None
    present = _children(node)
    if "_target_" in present:
        present |= dict.fromkeys(_TAGS, "own")
    for model in (annotation, *get_args(annotation)):
        if isinstance(model, type) and issubclass(model, schema.Section):
            fields = model.model_fields
            tags = [tag for tag in _TAGS if tag in fields and fields[tag].is_required()]
            if all(present.get(tag) in get_args(fields[tag].annotation) for tag in tags):
                return model
    return None


def value_at(config: Config, key: str) -> Any:
    """None where the config lacks the key."""
    node: object = config
    for name in _path(key):
        node = _children(node).get(name)
    return node


def assign(config: Config, key: str, value: object, delete: bool = False) -> None:
    """A mapping is merged into a mapping, as Hydra does."""
    owner, place = _owner(config, key)
    present = value_at(config, key)
    if delete and key.startswith(f"{SPACE}."):
        owner[place] = None  # which also takes it out of the learner's own space
    elif delete:
        if str(place) in _children(owner):
            del owner[place]
    elif isinstance(value, dict) and isinstance(present, dict):
        merge(present, value)
    else:
        owner[place] = value
    for flat in (GRID, SPACE) if key.startswith("selection") else ():
        if isinstance(node := value_at(config, flat), dict):
            put(config, flat, flattened(node))


def put(config: Config, key: str, value: object) -> None:
    """Sets the key, and keeps nothing of its former value."""
    owner, place = _owner(config, key)
    owner[place] = value


def merge(node: Config, other: Config) -> None:
    """Adds the other's keys to the node, at every depth."""
    for name, value in other.items():
        if isinstance(value, dict) and isinstance(node.get(name), dict):
            merge(node[name], value)
        else:
            node[name] = value


def _path(key: str) -> list[str]:
    for flat in (GRID, SPACE):
        if key.startswith(f"{flat}."):
            return [*flat.split("."), key.removeprefix(f"{flat}.")]
    return key.split(".")


def _owner(config: Config, key: str) -> tuple[Any, str | int]:
    """The mapping or list that holds the key, made if need be, and the key's place in it."""
    *path, last = _path(key)
    node: Any = config
    for name in path:
        place = int(name) if isinstance(node, list) else name
        if not isinstance(_children(node).get(name), dict | list):
            node[place] = {}
        node = node[place]
    return node, int(last) if isinstance(node, list) else last
