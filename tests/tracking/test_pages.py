"""Which runs the links of `prexp ui` lead to. test_browser.py follows them."""

import json
import re
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from operations_support import QUICK, UNTRACKED, client_of, free_port, latest_jobs, ok, refusal, runs_in

from prexp.core.record import SweepRecord
from prexp.store.outputs import Outputs
from prexp.tracking.address import Address
from prexp.tracking.descriptions import description_of
from prexp.tracking.pages import link
from prexp.tracking.visiting import visit_to

pytestmark = pytest.mark.usefixtures("own_store")


def page_of(name=None):
    outputs = Outputs.here()
    return visit_to(name, Address.of(None, outputs.root), outputs).page


def listed_on(page, study):
    """The names of the runs, as the UI would search for them."""
    client, options = client_of(study), dict(parse_qsl(page.split("?")[1], keep_blank_values=True))
    experiments = json.loads(options.get("experiments", "null")) or [page.split("/")[2]]
    if view := options.get("viewStateShareKey"):
        options = json.loads(client.get_experiment(experiments[0]).tags[f"mlflow.sharedViewState.{view}"])
    order = f"{options['orderByKey']} {'ASC' if options['orderByAsc'] in (True, 'true') else 'DESC'}"
    runs = client.search_runs(experiments, options["searchFilter"], order_by=[order])
    return [run.info.run_name for run in runs]


def test_a_sweep_is_found_by_its_folder_its_id_or_as_the_latest_and_by_the_manuals_search(command, study):
    output = ok(command("-m", "classifier.k=60,5", "hydra.sweep.dir=mine", *QUICK))
    sweep_id = re.search(r"prexp ui (\S+)", output)[1]
    ok(command(*QUICK))
    assert page_of() == page_of("mine") == page_of(sweep_id)
    assert listed_on(page_of(), study) == ["k=5", "k=60"]
    manual = (Path(__file__).parents[2] / "docs/mlflow.md").read_text("utf-8")
    search = re.search(r"^tags\..*", manual, re.MULTILINE)[0].replace("SWEEP_ID", sweep_id)
    assert {run.info.run_name for run in client_of(study).search_runs(["1"], search)} == {"k=5", "k=60"}
    (single,) = (run for run in runs_in(client_of(study)) if run.data.tags["prexp.sweep"] != sweep_id)
    assert f"/runs/{single.info.run_id}?" in page_of(single.info.run_id[:8])


def test_a_resumed_sweep_lists_its_earlier_jobs_too(command, study):
    ok(command("-m", "classifier.k=60,1", *QUICK))
    ok(command("-m", "classifier.k=60,5", "resume=true", *QUICK))
    assert listed_on(page_of(), study) == ["k=5", "k=60"]


def test_a_loss_is_sorted_upwards_also_across_experiments(command, study):
    sweep = ["-m", "dataset=diabetes", "regressor=ridge", "regressor.alpha=9000,1", *QUICK]
    ok(command(*sweep, "tracking.experiment='a${regressor.alpha}'"))
    assert listed_on(page_of(), study) == ["alpha=1", "alpha=9000"]


def test_a_sweep_that_the_store_lacks_is_refused(command, study):
    ok(command("-m", "classifier.k=1,3", *UNTRACKED))
    assert "prexp sync --all" in refusal(
        command("ui", latest_jobs(study)[0].record.sweep, "--port", free_port())
    )
    assert listed_on(page_of(), study) == []


def test_a_link_holds_no_password():
    assert link("https://ann:p%40ss@example.org/mlflow/", "#/a") == "https://example.org/mlflow/#/a"


def test_a_long_ranking_is_cut_between_its_rows(study):
    (study / "ranking.md").write_text("| job | p |\n|---|---|\n" + "| \\<b\\> | 1 |\n" * 2000)
    about = {"id": "", "sweep": "", "name": "", "experiment": "", "command": "", "jobs": 2000, "process": 0}
    text = description_of(SweepRecord(**about, verdict="k=1 wins.", files=["ranking.md"]), study)
    verdict, more, table, rest = text.split("\n\n")
    assert verdict == "k=1 wins." and table.endswith("| 1 |") and "report.html" in more and rest == "…"
    assert "<" not in text and len(text) <= 8000
