"""The two fits of a semi-supervised job: its own, and its classifier's on the labelled rows alone."""

from collections.abc import Sequence

from prexp.core import networks, schema
from prexp.core.errors import UsageError
from prexp.fitting.recipe import Recipe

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
    method = configs[0].supervision.method
    if method == "gan" and any(one.classifier != configs[0].classifier for one in configs):
        raise UsageError(
            "selection: under supervision=gan the classifier is only the baseline, so choosing it would "
            "change nothing. Select only keys of preprocess, and sweep the GAN's keys with -m."
        )
    if method == "supervised":
        return []
    return list(map(as_baseline, configs))


def as_baseline(config: schema.JobConfig) -> schema.JobConfig:
    return config.model_copy(update={"supervision": schema.Supervision()})


def check_same_inputs(own: Sequence[Recipe], baselines: Sequence[Recipe]) -> None:
    for recipe, baseline in zip(own, baselines, strict=False):
        if baseline.takes != recipe.takes:
            raise UsageError(
                f"The GAN takes rows of numbers, and its baseline, {baseline.adapter.name}, takes each "
                f"{baseline.takes} whole. Choose a baseline that takes numbers, such as classifier=mlp."
            )


def notes(config: schema.JobConfig) -> list[str]:
    if name := _WITHOUT_CLASSIFIER.get(config.supervision.method):
        return [f"{name} classifies by itself: the classifier gives only the baseline, supervised_accuracy."]
    return []
