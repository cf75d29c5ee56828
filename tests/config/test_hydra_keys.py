"""Each of Hydra's own keys works, or is refused with the reason."""

import json
import os
import pickle
from dataclasses import fields, is_dataclass

import pytest
import yaml
from config_support import QUICK, all_text, specs, write
from hydra.conf import HydraConf

import prexp
from prexp.config.composer import Composer
from prexp.config.specs import Study
from prexp.core.errors import UsageError

REFUSED = {
    "hydra.job.chdir=true": "one working directory",
    "hydra.job.id=a": "filled in",
    "hydra.job.num=3": "filled in",
    "hydra.job.override_dirname=a": "filled in",
    "hydra.job.config_name=a": "filled in",
    "hydra.overrides.hydra=[a]": "filled in",
    "hydra.overrides.task=[a]": "filled in",
    "hydra.runtime.version=1": "filled in",
    "hydra.runtime.version_base=1": "filled in",
    "hydra.runtime.cwd=a": "filled in",
    "hydra.runtime.config_sources=[]": "filled in",
    "hydra.runtime.output_dir=a": "filled in",
    "+hydra.runtime.choices.a=b": "filled in",
    "hydra/job_logging=default": "no logs of their own",
    "hydra.sweeper.max_batch_size=2": "all the jobs of a sweep at once",
    "+hydra.launcher.n_jobs=2": "Set workers=",
    "hydra.job.name=a,b": "cannot be swept",
    "hydra/launcher=dask": "needs its scheduler",
    "hydra/launcher=joblib": "Add -m",
    "hydra.sweep.subdir=a": "Add -m",
    "+hydra.sweep.mode=777": "no such key",
    "+hydra.colour=red": "no such key",
    "~hydra.job.env_set": "cannot be",
    "hydra.job.env_copy=[PREXP_UNSET]": "PREXP_UNSET",
}
# Each is shown to work by a test below.
WORKING = [
    *("mode", "searchpath", "run.dir", "sweep.dir", "sweep.subdir", "hydra_logging", "verbose"),
    *("sweeper", "launcher", "callbacks", "output_subdir", "job.name", "job.env_set", "job.env_copy"),
    *("help.app_name", "help.header", "help.footer", "help.template"),
    *("hydra_help.hydra_help", "hydra_help.template"),
    *(f"job.config.override_dirname.{key}" for key in ("kv_sep", "item_sep", "exclude_keys")),
]


def keys_of(shape, prefix=""):
    for field in fields(shape):
        if is_dataclass(field.type):
            yield from keys_of(field.type, f"{prefix}{field.name}.")
        elif field.name != "defaults":
            yield prefix + field.name


def test_no_key_of_hydras_is_overlooked():
    refused = [f"{text.lstrip('+~')[len('hydra.') :].partition('=')[0]}." for text in REFUSED]
    for key in keys_of(HydraConf):
        assert key in WORKING or any(one.startswith(f"{key}.") for one in refused), key


@pytest.mark.parametrize("override", REFUSED)
def test_a_key_that_could_have_no_effect_is_refused(study, override):
    with pytest.raises(UsageError, match=REFUSED[override]):
        specs(override, multirun=False)


def test_the_keys_that_shape_a_sweep(study):
    write(study / "more/classifier/far.yaml", "_target_: prexp.learners.KNN\nk: 9\n")
    naming = "hydra.job.config.override_dirname"
    overrides = [
        *(f"hydra.searchpath=[file://{study}/more]", "classifier=far", "workers=1"),
        *("hydra.mode=MULTIRUN", "+hydra.sweeper.params.seed='1,2'", "hydra.job.name=mine"),
        *(f"{naming}.kv_sep=-", f"{naming}.item_sep=_", f"{naming}.exclude_keys=[workers]"),
        "hydra.sweep.subdir=${hydra.job.name}/${hydra.job.override_dirname}",
    ]
    jobs = Study(Composer(), overrides, multirun=False).hydra_jobs()
    assert [job.subdir() for job in jobs] == ["mine/classifier-far_seed-1", "mine/classifier-far_seed-2"]


def test_the_keys_of_the_help(command):
    shown = command("--help", "hydra.help.app_name=Mine", "hydra.help.footer=Bye").stdout
    assert shown.startswith("Mine runs") and shown.rstrip().endswith("Bye")
    own = ["hydra.help.header=Hello", "hydra.help.template=${hydra.help.header}"]
    assert command("--help", *own).stdout == "Hello\n"


CALLBACKS = """
import json, os
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback

class Diary(Callback):
    def __init__(self, path):
        self.path = path
    def note(self, *entry):
        with open(self.path, "a") as file:
            print(json.dumps(entry), file=file)
    def on_run_start(self, config, **_):
        self.note("run_start")
    def on_run_end(self, config, job_return, **_):
        self.note("run_end", job_return.status.name)
    def on_multirun_start(self, config, **_):
        self.note("multirun_start")
    def on_multirun_end(self, config, **_):
        self.note("multirun_end", os.path.exists(config.hydra.sweep.dir + "/results.csv"))
    def on_job_start(self, config, **_):
        number = HydraConfig.get().job.num
        self.note("job_start", config.classifier.k, config.seed, number, os.environ["PLACE"])
    def on_job_end(self, config, job_return, **_):
        self.note("job_end", job_return.cfg.classifier.k, job_return.return_value["accuracy"] > 0.8)
"""
DIARY = [
    "+hydra.callbacks.diary={_target_:diary_callback.Diary,path:${hydra:runtime.cwd}/diary}",
    "+hydra.job.env_set.PLACE=at${hydra.job.num}",
]


def diary(study):
    return [json.loads(line) for line in (study / "diary").read_text().splitlines()]


@pytest.mark.parametrize("launcher", ["prexp", "basic", "joblib"])
def test_callbacks_are_called_once_each_with_the_jobs_config(command, study, launcher):
    write(study / "diary_callback.py", CALLBACKS)
    one_at_a_time = ["hydra.launcher.n_jobs=1"] if launcher == "joblib" else []
    done = command(
        "-m", "classifier.k=3,5", "seed=7", *DIARY, f"hydra/launcher={launcher}", *one_at_a_time, *QUICK
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    assert diary(study) == [
        ["multirun_start"],
        *(["job_start", 3, 7, 0, "at0"], ["job_end", 3, True]),
        *(["job_start", 5, 7, 1, "at1"], ["job_end", 5, True]),
        ["multirun_end", True],
    ]
    assert "PLACE" not in os.environ


def test_a_run_calls_its_callbacks_and_one_that_fails_only_warns(study):
    write(study / "diary_callback.py", CALLBACKS)
    with pytest.warns(UserWarning, match="Diary.on_job_start failed. KeyError: 'PLACE'"):
        prexp.run([DIARY[0], *QUICK])
    assert diary(study) == [["run_start"], ["job_end", 5, True], ["run_end", "COMPLETED"]]


def test_a_subdir_shows_its_job_and_hydras_files_and_no_secret(command, study, monkeypatch):
    monkeypatch.setenv("COPIED", "from the environment")
    sweep = [
        *("-m", "hydra.sweep.dir=out", "hydra.sweep.subdir=k${classifier.k}", "hydra.output_subdir=.hydra"),
        "+hydra.callbacks.info._target_=hydra.experimental.callbacks.PickleJobInfoCallback",
        *("hydra.job.env_copy=[COPIED]", "+hydra.job.env_set.API_TOKEN=t0ps3cret", *QUICK),
    ]
    for values in ("3,5", "5,7"):
        done = command(*sweep, f"classifier.k={values}")
        assert (done.returncode, done.stderr) == (0, ""), done.stderr
    for k in (3, 5, 7):
        folder = study / f"out/k{k}"
        assert json.loads((folder / "record.json").read_text())["config"]["classifier"]["k"] == k
        assert yaml.safe_load((folder / ".hydra/config.yaml").read_text())["classifier"]["k"] == k
        assert f"classifier.k={k}" in yaml.safe_load((folder / ".hydra/overrides.yaml").read_text())
        assert pickle.loads((folder / ".hydra/job_return.pickle").read_bytes()).cfg.classifier.k == k
    assert (study / "out/k5/record.json").samefile(study / "out/jobs/000/record.json")
    assert "t0ps3cret" not in all_text(study) and "from the environment" not in all_text(study)


@pytest.mark.parametrize("subdir", ["same", "../${seed}", "jobs/${seed}"])
def test_a_subdir_that_is_not_the_jobs_own_is_refused(command, study, subdir):
    done = command("-m", "seed=1,2", f"hydra.sweep.subdir={subdir}", *QUICK)
    assert done.returncode == 2 and "hydra.sweep.subdir gives" in done.stderr
    assert not list(study.iterdir())


def test_logging_is_set_up_for_the_command_and_never_for_a_program(process, study):
    logged = ["+hydra.callbacks.log._target_=hydra.experimental.callbacks.LogJobReturnCallback", *QUICK]
    shown = process("hydra/hydra_logging=default", *logged).stdout
    assert "[HYDRA] Succeeded with return value: {'accuracy'" in shown
    with pytest.raises(UsageError, match="your program's logging"):
        prexp.run(["hydra.verbose=true", *logged])
