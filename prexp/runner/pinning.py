"""Settles which pretrained model a job uses, so that its record names one that cannot change."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from prexp.config.keys import Config
from prexp.config.specs import Spec
from prexp.core import schema
from prexp.core.dataset import Inputs
from prexp.core.errors import UsageError
from prexp.core.record import Candidate
from prexp.core.schema.encoding_keys import with_embed_section
from prexp.datasets.readers.folders import files_by_class
from prexp.datasets.readers.formats import is_image
from prexp.datasets.readers.images import opened
from prexp.features.embedding import settled
from prexp.fitting.task import Task

_SHRUNK_SIZE = (32, 32)  # at which large or unequal images are read for other learners
# A pretrained model wants more. Each pixel is a column of the data, which makes its usual 224 too costly.
_EMBEDDED_SIDE = 64


class Pinner:
    """For one sweep, all of whose jobs get the same revision of a model."""

    def __init__(self, task_of: Callable[[schema.JobConfig], Task]) -> None:
        self._task_of = task_of
        self._settled = cache(lambda embed, task: settled(embed, task.dataset.inputs))
        self._has_larger_image = cache(_has_larger_image)

    def pinned(self, spec: Spec) -> Spec:
        """The job and its candidates, as they run and as they are recorded."""
        if not any(one.preprocess.embed for one in (spec.config, *(config for _, config in spec.grid))):
            return spec
        if self._loses_detail(spec):
            spec = _with_image_size(spec, _EMBEDDED_SIDE)
        config, grid = self._pinned(spec.config), [(name, self._pinned(one)) for name, one in spec.grid]
        candidates = [
            candidate.model_copy(update={"config": _recorded(candidate.config, one)})
            for candidate, (_, one) in zip(spec.candidates, grid, strict=True)
        ]
        searched = [
            replace(around, config=_recorded(around.config, one))
            for around, (_, one) in zip(spec.searched, grid, strict=False)
        ]
        recorded = _recorded(spec.recorded, config)
        return replace(
            spec, config=config, recorded=recorded, grid=grid, candidates=candidates, searched=searched
        )

    def _loses_detail(self, spec: Spec) -> bool:
        """Whether its images are shrunk although the user has given no size."""
        source = spec.config.dataset
        if not isinstance(source, schema.FileData) or source.image_size:
            return False
        shape = self._task_of(spec.config).dataset.inputs.image_shape or ()
        return shape[:2] == _SHRUNK_SIZE and self._has_larger_image(source.path)

    def _pinned(self, config: schema.JobConfig) -> schema.JobConfig:
        if not config.preprocess.embed:
            return config
        embed = self._settled(config.preprocess.embed, self._task_of(config))
        return config.model_copy(update={"preprocess": config.preprocess.model_copy(update={"embed": embed})})


def _has_larger_image(path: str) -> bool:
    if not (folder := Path(path).expanduser()).is_dir():
        return False
    for file in files_by_class(folder, is_image)[0]:
        with opened(file) as image:
            if max(image.size) > max(_SHRUNK_SIZE):
                return True
    return False


def _with_image_size(spec: Spec, side: int) -> Spec:
    dataset = spec.config.dataset.model_copy(update={"image_size": side})
    return replace(
        spec,
        config=spec.config.model_copy(update={"dataset": dataset}),
        recorded=spec.recorded | {"dataset": spec.recorded["dataset"] | {"image_size": side}},
        grid=[(setting, one.model_copy(update={"dataset": dataset})) for setting, one in spec.grid],
    )


def _recorded(recorded: Config, config: schema.JobConfig) -> Config:
    """A model that the user named stays as written, which may be a relative path or a variable."""
    if not (embed := config.preprocess.embed):
        return recorded
    written = with_embed_section(recorded["preprocess"])
    section = written["embed"] if isinstance(written["embed"], dict) else {}
    pins = embed.model_dump() | {"model": section.get("model") or embed.model}
    return recorded | {"preprocess": written | {"embed": True} | pins}


def move_model(config: Config, candidates: Sequence[Candidate]) -> None:
    """For a recorded job whose `preprocess.model` was given anew. Its revision still has to match."""
    own = config["preprocess"]
    if not own.get("embed"):
        raise UsageError("preprocess.model is for a job with preprocess=embed, and this is none. Remove it.")
    for section in (candidate.config["preprocess"] for candidate in candidates):
        if section.get("embed") and section["revision"] == own["revision"]:
            section["model"] = own["model"]


def embedding_notes(spec: Spec, inputs: Inputs) -> list[str]:
    notes = []
    for recorded in [candidate.config for candidate in spec.candidates] or [spec.recorded]:
        if (section := recorded["preprocess"]).get("embed"):
            unit = f", with {section['white']:g} as white" if section["white"] else ""
            notes.append(f"Embedded by {section['model']}, revision {section['revision']}{unit}.")
    if notes and inputs.image_shape and getattr(spec.config.dataset, "image_size", None) == _EMBEDDED_SIDE:
        notes.append("A larger dataset.image_size shows the model more of a photograph, and is slower.")
    return list(dict.fromkeys(notes))
