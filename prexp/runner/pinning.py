"""Settles which pretrained model a job uses, so that its record names one that cannot change."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from prexp.config.keys import Config
from prexp.config.specs import Spec
from prexp.core import schema
from prexp.core.dataset import Inputs
from prexp.core.errors import UsageError
from prexp.core.record import Candidate
from prexp.core.schema.encoding_keys import with_embed_section
from prexp.features.embedding import settled
from prexp.fitting.task import Task

_SHRUNK_SIZE = (32, 32)  # at which large or unequal images are read


class Pinner:
    """For one sweep, all of whose jobs get the same revision of a model."""

    def __init__(self, task_of: Callable[[schema.JobConfig], Task]) -> None:
        self._task_of = task_of
        self._settled = cache(lambda embed, task: settled(embed, task.dataset.inputs))

    def pinned(self, spec: Spec) -> Spec:
        """The job and its candidates, as they run and as they are recorded."""
        if not any(one.preprocess.embed for one in (spec.config, *(config for _, config in spec.grid))):
            return spec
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

    def _pinned(self, config: schema.JobConfig) -> schema.JobConfig:
        if not config.preprocess.embed:
            return config
        embed = self._settled(config.preprocess.embed, self._task_of(config))
        return config.model_copy(update={"preprocess": config.preprocess.model_copy(update={"embed": embed})})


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
    may_have_shrunk = getattr(spec.config.dataset, "image_size", 0) is None
    if notes and may_have_shrunk and (inputs.image_shape or ())[:2] == _SHRUNK_SIZE:
        notes.append("If the images are larger than 32 × 32, dataset.image_size=224 shows the model more.")
    return list(dict.fromkeys(notes))
