"""The pages of MLflow's UI that show a sweep. A page is what follows the server's address in a link."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from prexp.core.record import SweepRecord
from prexp.core.settings import shown
from prexp.store.outputs import Outputs, StoredJob
from prexp.tracking import internals
from prexp.tracking.address import Address
from prexp.tracking.outbox import Outbox
from prexp.tracking.runs import (
    PICTURES,
    axis_key,
    leading_metric,
    pictures_of,
    safe_key,
    swept_key,
    swept_numbers,
)

if TYPE_CHECKING:
    from prexp.tracking.writers import Writer

_MOST_IDS = 400  # that a saved view has room for
_IN_A_COLUMN = 12  # characters


def way_to(sweep: str, address: Address, outputs: Outputs, given_uri: str | None) -> str:
    """A link to the sweep on a server, or else the command that gives one."""
    if address.is_server and (page := Outbox(outputs, address.key).page(sweep)):
        return link(address.uri, page)
    return f"prexp ui {sweep}" + (f" tracking.uri={shlex.quote(given_uri)}" if given_uri else "")


def link(server: str, page: str) -> str:
    """With no user's name or password, so that it can be passed on."""
    return f"{re.sub('://[^/]*@', '://', server).rstrip('/')}/{page}"


def jobs_page(
    writer: "Writer",
    experiments: Sequence[str],
    stored: Sequence[StoredJob],
    run_ids: Mapping[str, str],
    sweep: SweepRecord | None,
) -> str:
    """Just these jobs of one sweep, the best first. `run_ids` has the run of each job's id.

    Its columns and charts are saved as a view, where the jobs share an experiment that prexp made.
    """
    jobs = [job.record for job in stored]
    first = jobs[0]
    if len(jobs) == 1:
        return internals.run_page(experiments[0], run_ids[first.id])
    is_resumed = sweep and any(job.ended < sweep.started for job in jobs)
    if is_resumed and len(jobs) <= _MOST_IDS:  # some runs are tagged with an earlier sweep
        query = f"attributes.run_id IN ({','.join(repr(run_ids[job.id]) for job in jobs)})"
    else:
        query = f"tags.`prexp.sweep` = '{first.sweep}' and tags.`prexp.kind` = 'job'"
    keys = list(dict.fromkeys(key for job in jobs for key in job.varied))
    numbers = [key for key in keys if all(key in swept_numbers(job) for job in jobs)]
    pictured = {name for job in stored for name in pictures_of(job.record, job.folder)}
    too_long = [key for key in keys if any(len(shown(job.varied.get(key))) > _IN_A_COLUMN for job in jobs)]
    cut_off = [key for key in too_long if key not in numbers]
    params = [swept_key(key) if key in cut_off else key for key in keys] + cut_off
    metrics = list(dict.fromkeys(map(leading_metric, jobs)))
    view = internals.View(
        query=query,
        metrics=list(map(safe_key, metrics)),
        is_ascending=not any(metrics[0] in job.greater_is_better for job in jobs),
        params=list(map(safe_key, params)),
        axes=list(map(axis_key, numbers)),
        pictures=[name for name in PICTURES if name in pictured],
    )
    name = f"prexp-{first.sweep}"
    if len(experiments) == 1 and writer.tag_experiment(experiments[0], *view.as_tag(name)):
        return internals.saved_view_page(experiments[0], name)
    return view.plain_page(experiments)
