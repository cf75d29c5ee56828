"""The keys that say how unlabelled rows are learnt from."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from prexp.core.schema.section import Count, Section

Share = Annotated[float, Field(ge=0, lt=1)]
METHOD_OF_KEY = {"threshold": "self_training", "neighbours": "label_spreading"}


class Supervision(Section):
    method: Literal["supervised", "self_training", "label_spreading"] = "supervised"
    hidden: Share = 0.0
    threshold: Share = 0.75
    neighbours: Count = 7


class Adversarial(Section):
    method: Literal["gan"]
    hidden: Share = 0.0
    steps: Count = 4000
    layers: Annotated[list[Annotated[int, Field(ge=1, le=8192)]], Field(min_length=1)] = [256, 128]
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.01


def _supervised_unless_said(given: object) -> object:
    return {"method": "supervised", **given} if isinstance(given, dict) else given


SupervisionConfig = Annotated[
    Adversarial | Supervision, Field(discriminator="method"), BeforeValidator(_supervised_unless_said)
]
