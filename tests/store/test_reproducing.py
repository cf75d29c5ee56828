import gzip
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from operations_support import (
    GATED,
    PEOPLE,
    QUICK,
    UNTRACKED,
    client_of,
    latest_jobs,
    ok,
    outcomes,
    people,
    refusal,
    runs_in,
    write_people,
)

from prexp.core.record import FORMAT, JobRecord, SweepRecord
from prexp.store import provenance
from prexp.store.outputs import PREDICTIONS, RECORD, Outputs
from prexp.tracking.address import sqlite_uri

SWEEP = ["-m", *PEOPLE, "classifier.k=1,3", *UNTRACKED]


@pytest.fixture
def job(command, study):
    write_people(study)
    ok(command(*PEOPLE, *UNTRACKED))
    return latest_jobs(study)[0]


def edit_record(job, change):
    fields = json.loads((job.folder / RECORD).read_bytes())
    change(fields)
    (job.folder / RECORD).write_text(json.dumps(fields))


def edit_last_cell(study):
    frame = people()
    frame.loc[59, "hours"] += 0.1
    frame.to_csv(study / "people.csv", index=False)


def test_a_run_is_named_by_id_prefix_or_folder_and_ignores_todays_conf(command, study, job):
    (study / "conf/classifier").mkdir(parents=True)
    (study / "conf/classifier/knn.yaml").write_text("_target_: sklearn.dummy.DummyClassifier\n")
    for name in (job.record.id, job.record.id[:6], job.record.sweep, job.folder, job.folder.parents[1]):
        assert ok(command("reproduce", name)).strip() == "people knn: identical"
    assert "There is no run 'ffffffffff'" in refusal(command("reproduce", "ffffffffff"))
    assert "seed is fixed by the record" in refusal(command("reproduce", job.folder, "seed=1"))


def test_data_that_has_moved_or_changed(command, study, job):
    (study / "people.csv").rename(study / "新 (1).csv")
    assert "Add dataset.path=" in refusal(command("reproduce", job.folder))
    assert "identical" in ok(command("reproduce", job.folder, "dataset.path=新 (1).csv"))
    edit_last_cell(study)
    changed = command("reproduce", job.folder)
    assert changed.returncode == 1
    assert "the data differs" in changed.stdout
    assert "The data has changed" in refusal(command("predict", job.folder, "people.csv"))


def test_other_versions_and_other_predictions_are_named(command, job):
    edit_record(job, lambda fields: fields["versions"].update(numpy="1.0"))
    said = ok(command("reproduce", job.folder))
    assert "identical" in said
    assert "numpy was 1.0, and is" in said
    table = pd.read_parquet(job.folder / PREDICTIONS)
    table.loc[:2, "decision"] = "other"
    table.to_parquet(job.folder / PREDICTIONS)
    differing = command("reproduce", job.folder)
    assert differing.returncode == 1
    assert "3 of 60 predictions differ" in differing.stdout
    (job.folder / PREDICTIONS).write_bytes(b"PAR1")
    assert "missing or damaged" in refusal(command("reproduce", job.folder))
    edit_record(job, lambda fields: fields.update(format=FORMAT + 1))
    assert "from a newer prexp" in refusal(command("reproduce", job.folder))


def test_a_users_class_needs_leave(command, study):
    (study / "own_neighbours.py").write_text(GATED)
    ok(command("classifier._target_=own_neighbours.Gated", *UNTRACKED))
    (job,) = latest_jobs(study)
    assert "own_neighbours.Gated" in refusal(command("reproduce", job.folder))
    assert "identical" in ok(command("reproduce", job.folder, "--trust"))


@pytest.mark.parametrize("target", ["os.mkdir", "sklearn.datasets._base.makedirs"])
def test_no_command_runs_what_a_record_names_without_leave(command, study, job, target):
    call = {"_target_": target, "_args_": ["made"]}
    edit_record(job, lambda fields: fields["config"]["classifier"].update(k=call))
    for arguments in (["reproduce"], ["export"], ["predict", "people.csv"]):
        assert "--trust" in refusal(command(arguments[0], job.folder, *arguments[1:]))
    assert not (study / "made").exists()


def test_nested_selection_reproduces_and_predicts(command, study):
    write_people(study)
    ok(command(*PEOPLE, "selection=nested", "+selection.grid.classifier=[knn,lda]", *UNTRACKED))
    (job,) = latest_jobs(study)
    assert "identical" in ok(command("reproduce", job.folder))
    assert "Wrote 60 rows" in ok(command("predict", job.folder, "people.csv", "-o", "out.csv"))
    assert "Saved" in ok(command("export", job.folder))


def test_runs_that_only_the_store_has(command, study, monkeypatch):
    ok(command("-m", "classifier.k=1,3", *QUICK))
    client, store = client_of(study), f"tracking.uri={sqlite_uri(study / 'outputs/mlflow.db')}"
    one, sweep = (runs_in(client, kind)[0].info.run_id for kind in ("job", "sweep"))
    assert ok(command("reproduce", one[:8])).count("identical") == 1
    (study / "colleague").mkdir()
    monkeypatch.chdir(study / "colleague")
    assert ok(command("reproduce", one[:8], store)).count("identical") == 1
    assert ok(command("reproduce", sweep, store)).count("identical") == 2
    assert "is a sweep of 2 jobs" in refusal(command("export", sweep, store))
    assert f"(run {one}," in ok(command("export", one, store))


def test_resume_skips_only_what_has_the_same_data_config_and_versions(command, study, monkeypatch):
    write_people(study)
    ok(command(*SWEEP))
    first = latest_jobs(study)
    assert "Resumed: 2 jobs" in ok(command(*SWEEP, "classifier.k=5,3,1", "resume=true"))
    assert outcomes(latest_jobs(study))[:0:-1] == outcomes(first)
    assert len(pd.read_csv(latest_jobs(study)[0].folder.parents[1] / "results.csv")) == 3
    assert "Resumed" not in ok(command(*SWEEP, "seed=1", "resume=true"))
    with monkeypatch.context() as patch:
        patch.setitem(provenance.versions(), "scikit-learn", "0.1")
        assert "Resumed" not in ok(command(*SWEEP, "resume=true"))
    edit_last_cell(study)
    assert "Resumed" not in ok(command(*SWEEP, "resume=true"))


def test_a_named_folder_that_is_used_again_loses_nothing(command, study):
    ok(command("hydra.run.dir=mine", *UNTRACKED))
    (first,) = latest_jobs(study)
    assert "Resumed" in ok(command("hydra.run.dir=mine", "resume=true", *UNTRACKED))
    outputs = Outputs.here()
    assert [folder for _, folder in outputs.sweeps()] == [study / "mine", outputs.root / first.record.sweep]
    assert outputs.sweep_folder(first.record.sweep) == outputs.root / first.record.sweep
    assert "identical" in ok(command("reproduce", first.record.id[:8]))


def test_a_study_in_format_1_still_opens(command, study):
    shutil.copytree(Path(__file__).with_name("format_1"), study, dirs_exist_ok=True)
    (study / "outputs/mlflow.db").write_bytes(gzip.decompress((study / "outputs/mlflow.db.gz").read_bytes()))
    assert "Sent 0 runs" in ok(command("sync"))
    runs = {run.info.run_name: run.info.run_id for run in runs_in(client_of(study), "job")}
    assert sorted(runs) == ["knn", "lda"]
    assert all(name in ok(command("compare")) for name in runs)
    for run_id in runs.values():
        assert "identical" in ok(command("reproduce", run_id))
    assert "Wrote 60 rows" in ok(command("predict", runs["lda"], "people.csv", "-o", "out.csv"))


def test_the_manual_names_every_field_of_a_record():
    manual = (Path(__file__).parents[2] / "docs/reproducing.md").read_text("utf-8")
    fields = {*JobRecord.model_fields, *SweepRecord.model_fields}
    assert not [name for name in fields if f"`{name}`" not in manual]
