"""What every section of a config is made of."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from prexp.core.errors import suggestion


def _as_text(value: object) -> object:
    return str(value) if isinstance(value, bool | int | float) else value


def _as_list(value: object) -> object:
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]


Text = Annotated[str, BeforeValidator(_as_text)]
Names = Annotated[list[Text], BeforeValidator(_as_list)]
Finite = Annotated[float, Field(allow_inf_nan=False)]
NonNegative = Annotated[Finite, Field(ge=0)]
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
TestSize = Annotated[Finite, Field(gt=0)]  # a share below 1, else a number of rows
Matrix = list[list[Finite]]
Estimator = dict[str, Any]  # `_target_` and whatever parameters that class takes


class UnknownKey(ValueError):
    """A key that its section does not have."""

    def __init__(self, key: str, valid: list[str]) -> None:
        super().__init__(f"there is no such key. {suggestion(key, valid)}")
        self.key = key


class Section(BaseModel):
    """A part of a config. It cannot be changed, and refuses keys that it does not know."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: object) -> object:
        if isinstance(given, dict):
            for key in given.keys() - cls.model_fields.keys():
                raise UnknownKey(str(key), list(cls.model_fields))
        return given


class OwnPart(Section):
    """A section that names a user's own part. Each key that is no field of it is an argument of that part."""

    part: Estimator

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: object) -> object:
        if not isinstance(given, dict) or "_target_" not in given:  # as in the section's own dump
            return given
        fields = {key: given[key] for key in given if key in cls.model_fields and key != "part"}
        return {**fields, "part": {key: given[key] for key in given if key not in fields}}


def tagged_if_own(tag: str) -> BeforeValidator:
    """A `_target_` stands in for the key that says which kind of section this is."""

    def tagged(given: object) -> object:
        if not isinstance(given, dict) or "_target_" not in given:
            return given
        if given.get(tag, "own") != "own":
            raise ValueError(f"it has both a _target_ and the key '{tag}'. Remove one of them")
        return {**given, tag: "own"}

    return BeforeValidator(tagged)
