"""The keys of each splitter."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from prexp.core.schema.section import Count, OwnPart, Section, TestSize, tagged_if_own


class Splitter(Section):
    train_share: Annotated[float, Field(gt=0, le=1)] = 1.0


class KFold(Splitter):
    method: Literal["kfold"]
    folds: Annotated[int, Field(ge=2)] = 5
    repeats: Count = 1
    shuffle: bool = True
    stratify: bool = True

    @model_validator(mode="after")
    def _repeats_differ(self) -> Self:
        if self.repeats > 1 and not self.shuffle:
            raise ValueError("without shuffling, every repeat is the same. Set shuffle=true or repeats=1")
        return self


class Holdout(Splitter):
    method: Literal["holdout"]
    test_size: TestSize = 0.3
    shuffle: bool = True
    stratify: bool = True


class Subsample(Splitter):
    method: Literal["subsample"]
    test_size: TestSize = 0.3
    repeats: Count = 10
    stratify: bool = True


class Bootstrap(Splitter):
    method: Literal["bootstrap"]
    repeats: Count = 25
    stratify: bool = True


class FixedSplitter(Splitter):
    method: Literal["loo", "predefined", "whole"]


class OwnSplitter(OwnPart, Splitter):
    method: Literal["own"]


SplitterConfig = Annotated[
    KFold | Holdout | Subsample | Bootstrap | FixedSplitter | OwnSplitter,
    Field(discriminator="method"),
    tagged_if_own("method"),
]
