"""The two fits of a semi-supervised job: its own, and its classifier's on the labelled rows alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from prexp.config.spaces import Searched
from prexp.config.specs import Spec
from prexp.core import networks, schema
from prexp.core.errors import UsageError
from prexp.fitting.recipe import Recipe
from prexp.fitting.search import Setting

T = TypeVar("T")
_GAN = "prexp.learners.gan.Gan"
_WITHOUT_CLASSIFIER = {"gan": "The GAN", "label_spreading": "Label spreading"}


def as_fitted(config: schema.JobConfig) -> schema.JobConfig:
    """The GAN takes the classifier's place, so that nothing of the classifier can bear on it."""
    if config.supervision.method != "gan" or not config.classifier:
        return config
    networks.require("torch")
    parameters = config.supervision.model_dump(exclude={"method", "hidden"})
    return config.model_copy(update={"classifier": {"_target_": _GAN, **parameters}})


def as_baselines(configs: Sequence[schema.JobConfig]) -> list[schema.JobConfig]:
    """Of a job's one config, or of its candidates. A supervised job has none."""
    return [as_baseline(one) for one in configs if one.supervision.method != "supervised"]


def as_baseline(config: schema.JobConfig) -> schema.JobConfig:
    return config.model_copy(update={"supervision": schema.Supervision()})


def choices_of(spec: Spec, recipe: Recipe) -> tuple[tuple[Setting, ...], list[Searched]]:
    """The settings and spaces of the job's selection, without the keys that do not bear on this fit."""
    method = recipe.supervision.method
    idle = "supervision" if method == "supervised" else "classifier" if method in _WITHOUT_CLASSIFIER else ""

    def bearing(by_key: dict[str, T]) -> dict[str, T]:
        return {key: one for key, one in by_key.items() if key.partition(".")[0] != idle}

    return (
        tuple(bearing(setting) for setting, _ in spec.grid),
        [replace(one, space=bearing(one.space)) for one in spec.searched],
    )


def check_same_inputs(own: Sequence[Recipe], baselines: Sequence[Recipe]) -> None:
    for recipe, baseline in zip(own, baselines, strict=False):
        if baseline.takes != recipe.takes:
            raise UsageError(
                f"The GAN takes rows of numbers, and its baseline, {baseline.adapter.name}, takes each "
                f"{baseline.takes} whole. Choose a baseline that takes numbers, such as classifier=mlp."
            )


def notes(config: schema.JobConfig) -> list[str]:
    if name := _WITHOUT_CLASSIFIER.get(config.supervision.method):
        return [f"{name} classifies by itself: the classifier gives only supervised_accuracy."]
    return []
