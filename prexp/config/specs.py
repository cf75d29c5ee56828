"""From overrides to the config of every job."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from prexp.config import hydra_keys, keys, python_parts
from prexp.config.composer import Composed, Composer
from prexp.config.drafting import Draft, Drafter
from prexp.config.grids import expand_grid, selectable
from prexp.config.hydra_jobs import HydraJob, Occasion, job_environment
from prexp.config.keys import Config
from prexp.config.named_code import objects_in
from prexp.config.overrides import Setting
from prexp.config.resolving import resolved, without_secrets
from prexp.config.spaces import Searched, expand_space, without_own_space
from prexp.config.sweeping import Sweep
from prexp.config.validating import checked
from prexp.core import schema, secrets
from prexp.core.errors import UsageError
from prexp.core.record import Candidate
from prexp.core.settings import shown
from prexp.store.outputs import new_sweep_id

_CANDIDATES_OF = {"nested": expand_grid, "tuned": expand_space}


@dataclass
class Spec:
    """One job. `recorded`, `varied` and `candidates` hold no secret; `config` and `grid` are what runs."""

    config: schema.JobConfig
    recorded: Config
    choices: dict[str, str]
    varied: Config
    candidates: list[Candidate] = field(default_factory=list)
    grid: list[tuple[Config, schema.JobConfig]] = field(default_factory=list)
    searched: list[Searched] = field(default_factory=list)  # under selection=tuned, for each of `grid`
    # For `Builder`: the Python objects that no config can make, by the digests that stand for them.
    given: Mapping[str, object] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)  # of the environment, which Hydra sets for it

    @classmethod
    def of(
        cls,
        config: Config,
        choices: dict[str, str],
        varied: Config,
        candidates: Sequence[Candidate],
    ) -> "Spec":
        """Resolves and checks a config, which may be one that was recorded."""
        real, recorded = resolved(without_own_space(config))
        spec = cls(checked(real, recorded), recorded, choices, without_secrets(varied))
        for candidate in candidates:
            real, recorded = resolved(without_own_space(config | candidate.config))
            setting = without_secrets(candidate.setting)
            spec.grid.append((setting, checked(real, recorded)))
            if spec.config.selection.method == "tuned":
                spec.searched.append(Searched.of(real, candidate))
            spec.candidates.append(
                candidate.model_copy(update={"setting": setting, "config": selectable(recorded)})
            )
        return spec

    @property
    def objects(self) -> list[str]:
        """The keys whose values came from Python, and cannot be made again from the record."""
        configs = [self.recorded, *(candidate.config for candidate in self.candidates)]
        return list(dict.fromkeys(key for config in configs for key in objects_in(config)))


class Unchecked(NamedTuple):
    """A job as `Spec.of` takes it. Only what this invocation alone can resolve has been resolved."""

    config: Config
    choices: dict[str, str]
    varied: Config
    candidates: list[Candidate]


class Study:
    """All that one invocation asks for. `parts` are Python objects, by the keywords of `prexp.run`."""

    def __init__(
        self,
        composer: Composer,
        arguments: Sequence[str],
        multirun: bool,
        parts: Mapping[str, object] | None = None,
    ) -> None:
        self.composer = composer
        self.id = new_sweep_id()
        self.given: dict[str, object] = {}
        self._sweep = Sweep(
            composer, arguments, python_parts.overrides_for(parts or {}, self.given), multirun
        )
        self.first_groups = self._sweep.first_groups

    @property
    def multirun(self) -> bool:
        """Whether it is a sweep. A config file may make it one, which is known once it is composed."""
        return self._sweep.multirun

    @property
    def composed(self) -> Composed:
        """The first job's groups."""
        return self.composer.compose(self.first_groups)

    def configs(self) -> list[Unchecked]:
        """For each job: its unresolved config, its groups' options, what varies, and its candidates."""
        return [job for job, _ in self._jobs]

    def specs(self) -> list[Spec]:
        """Each job, resolved and checked. Of an interval, these have only the two ends."""
        return [self._spec(*pair) for pair in self._jobs]

    def hydra_jobs(self) -> list[HydraJob]:
        """What Hydra would know of each job."""
        return [hydra_job for _, hydra_job in self._jobs]

    def settings(self) -> list[list[Setting]]:
        """Those that each job has a use for."""
        return [draft.applied for draft, _ in self._first_drafts]

    def jobs_at(
        self, settings: Sequence[Sequence[Setting]], first_number: int
    ) -> list[tuple[Spec, HydraJob]]:
        """Jobs that have other values than its own, such as from inside an interval."""
        return [(self._spec(*pair), pair[1]) for pair in self._numbered(self._drafts(settings), first_number)]

    def _spec(self, job: Unchecked, hydra_job: HydraJob) -> Spec:
        with job_environment(variables := hydra_job.variables()):
            return replace(Spec.of(*job), given=self.given, variables=variables)

    @cached_property
    def _first_drafts(self) -> list[tuple[Draft, list[Candidate]]]:
        return self._drafts(self._sweep.jobs())

    @cached_property
    def _jobs(self) -> list[tuple[Unchecked, HydraJob]]:
        self._check_hydra([draft.composed for draft, _ in self._first_drafts])
        return self._numbered(self._first_drafts, 0)

    def _numbered(
        self, drafts: Sequence[tuple[Draft, list[Candidate]]], first_number: int
    ) -> list[tuple[Unchecked, HydraJob]]:
        first = self._first_drafts[0][0]
        typed = [one.text for one in self._sweep.overrides]
        whole = HydraJob(Occasion(self.id, self.multirun), first.composed, first.config, first.choices, typed)
        jobs = []
        for number, (draft, candidates) in enumerate(drafts, first_number):
            overrides = [_as_typed(one) for one in draft.applied]
            job = HydraJob(
                whole.occasion, draft.composed, draft.config, draft.choices, overrides, number, whole
            )
            candidates = [one.model_copy(update={"config": job.bound(one.config)}) for one in candidates]
            jobs.append((Unchecked(job.bound(draft.config), draft.choices, _varied(draft), candidates), job))
        return jobs

    def _drafts(self, jobs: Iterable[Sequence[Setting]]) -> list[tuple[Draft, list[Candidate]]]:
        drafter = Drafter(self._sweep, self.given)
        drafts: dict[str, tuple[Draft, list[Candidate]]] = {}
        for settings in jobs:
            draft = drafter.draft(settings)
            expand = _CANDIDATES_OF.get(str(keys.value_at(draft.config, "selection.method")))
            candidates = expand(draft, settings, drafter) if expand else []
            # A key that only some classifiers have must not repeat the jobs of the others.
            drafts.setdefault(repr(_varied(draft)), (draft, candidates))
        drafter.refuse_unused_keys()
        return list(drafts.values())

    def _check_hydra(self, composed: Sequence[Composed]) -> None:
        for one in {id(one): one for one in composed}.values():
            hydra_keys.check(one.hydra, self.composer.hydra_overrides, self.multirun)
            for key in ("callbacks", "launcher"):
                if one.hydra[key] != composed[0].hydra[key]:
                    raise UsageError(f"hydra.{key} differs between the jobs of this sweep. Run them apart.")


def _varied(draft: Draft) -> Config:
    varied = {}
    swept = [one for one in draft.applied if len(one.override.values) > 1]
    for override, value in swept:
        if isinstance(value, python_parts.Part):
            is_taken = value.group != override.key and any(one.key == value.group for one in swept)
            varied[override.key if is_taken else value.group] = value.name
        else:
            varied[override.key] = value
    return varied


def _as_typed(setting: Setting) -> str:
    """The override that this job alone would have had."""
    override, value = setting
    if not override.is_sweep:
        return override.text
    text = value.name if isinstance(value, python_parts.Part) else shown(value)
    return secrets.masked_argument(f"{override.text.partition('=')[0]}={text}")
