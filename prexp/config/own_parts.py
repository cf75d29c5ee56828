"""A `_target_` in a section takes the place of the group's option, whose keys are no arguments of it."""

from collections.abc import Sequence
from copy import deepcopy

from prexp.config import keys
from prexp.config.hydra_internals import Layer
from prexp.config.keys import Config
from prexp.core import schema

# The sections that may name a part, and the schema of the keys that prexp itself reads there.
SECTIONS: dict[str, type[schema.Section]] = {
    **dict.fromkeys(schema.LEARNER_GROUPS, schema.Section),
    "dataset": schema.TableData,
    "splitter": schema.Splitter,
    "selection.splitter": schema.Splitter,
    "preprocess": schema.Preprocess,
}


def names_part(node: object) -> bool:
    """Whether it is a mapping with a `_target_`."""
    return isinstance(node, dict) and "_target_" in node


def short_name(target: object) -> str:
    """What stands for a part where a group's option would."""
    return str(target).rpartition(".")[2]


def kept_for_another_part(section: str, node: object) -> Config:
    """The section's keys that still hold once another part takes its place."""
    if not isinstance(node, dict):
        return {}
    if section == "dataset" and not names_part(node):  # they describe another table
        return {}
    return {key: value for key, value in node.items() if key in SECTIONS[section].model_fields}


def drop_replaced_options(config: Config, choices: dict[str, str], layers: Sequence[Layer]) -> dict[str, str]:
    """Undoes Hydra's merging where a file names another part. Gives that file for each such section."""
    replaced_by = {}
    for section in SECTIONS:
        merged: Config = {}
        was_replaced = False
        for layer in layers:
            node = keys.value_at(layer.config, section)
            if not isinstance(node, dict):
                continue
            if merged and names_part(node) and node["_target_"] != merged.get("_target_"):
                is_an_option = layer.package == section
                # An option that builds on another part's file wants that file's arguments.
                if not (is_an_option and names_part(merged)):
                    merged = kept_for_another_part(section, merged)
                    was_replaced = True
                if not is_an_option:
                    choices[section] = short_name(node["_target_"])
                    replaced_by[section] = layer.path
            keys.merge(merged, deepcopy(node))
        if was_replaced:
            keys.put(config, section, merged)
    return replaced_by
