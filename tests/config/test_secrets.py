import json
import shlex

import numpy as np
import pytest
from config_support import QUICK, all_text, specs, write

from prexp.config.composer import quoted
from prexp.config.specs import Spec
from prexp.core import secrets
from prexp.core.errors import UsageError, reason


@pytest.fixture(autouse=True)
def _no_secrets_yet(monkeypatch):
    monkeypatch.setattr(secrets, "_known", {})


@pytest.mark.parametrize(
    "password", ["two words", "a@b@c", "a/b?c", 'it\'s "so"', "x", "a,b", "p:q\\r", "(1"]
)
def test_a_password_is_masked_whatever_it_holds(study, password):
    uri, masked = f"postgresql://me:{password}@host:5432/db", "postgresql://me:***@host:5432/db"
    for typed in (uri, quoted(uri)):
        (spec,) = specs(f"tracking.uri={typed}")
        assert (spec.config.tracking.uri, spec.recorded["tracking"]["uri"]) == (uri, masked)
    for written in (str, repr, json.dumps):
        assert secrets.redacted(f"No reply from {written(uri)}.") == f"No reply from {written(masked)}."


@pytest.mark.parametrize("value", ["C:\\data\\new", 'it\'s "mine"', "two  gaps\there", "机密的文件", "ab"])
def test_a_value_of_the_environment_is_masked_however_an_error_writes_it(study, monkeypatch, value):
    monkeypatch.setenv("HIDDEN", value)
    specs("+classifier.note=${oc.env:HIDDEN}")
    for text in (repr(value), json.dumps(value), reason(KeyError(value)), repr(ValueError(repr(value)))):
        if len(value) > 2 or "\\" not in text:
            assert "${oc.env:HIDDEN}" in secrets.redacted(text), text
    with pytest.raises(UsageError, match=r"^splitter.folds=\$\{oc.env:HIDDEN\}: it should be"):
        specs("splitter.folds=${oc.env:HIDDEN}")


def test_ordinary_text_stays_as_it_is(study, monkeypatch):
    for name, value in {"FOLDS": "5", "RATE": "0.001", "PART": "train", "env": "oc.env"}.items():
        monkeypatch.setenv(name, value)
        secrets.remember_variable(name)
    secrets.remember_password("postgresql://mlflow:mlflow@host/mlflow")
    text = (
        "5 folds, p = 0.0012 or 0.001, training rows, mlflow at http://host:80/a and me@host, ${oc.env:env}"
    )
    assert secrets.redacted(text) == text
    assert (
        secrets.without_password("https://host:8080/find?to=me@host") == "https://host:8080/find?to=me@host"
    )


def test_what_refers_to_a_secret_is_recorded_as_the_reference(study, monkeypatch):
    monkeypatch.setenv("SHORT", "3")
    own = ["seed=${oc.env:SHORT}", "classifier.k=${seed}", "+classifier.password=123,456"]
    one, _ = specs(*own, "+classifier.copy=${classifier.password}", "+classifier.at=${hydra:job.name}${seed}")
    expected = {"k": "${seed}", "password": "***", "copy": "${classifier.password}", "at": "prexp${seed}"}
    assert one.recorded["classifier"].items() >= expected.items()
    assert (one.varied, one.config.classifier["at"]) == ({"classifier.password": "***"}, "prexp3")
    assert Spec.of(one.recorded, {}, {}, []).config.classifier["at"] == "prexp3"


FAILING = """
from sklearn.dummy import DummyClassifier
class Failing(DummyClassifier):
    def __init__(self, address=None, api_key=None):
        super().__init__()
        self.address, self.api_key = address, api_key
    def fit(self, *_, **__):
        raise ConnectionError(f"{self.address!r} refuses {self.api_key}")
"""


def test_no_secret_reaches_a_file_or_the_terminal(command, study, saved, monkeypatch, tmp_path_factory):
    saved({"x": np.arange(40) % 7, "y": ["a", "b"] * 20}, "acme_patients.csv")
    (study / "acme_patients.csv").write_text("A title\n\n" + (study / "acme_patients.csv").read_text())
    monkeypatch.setenv("DATA", str(study / "acme_patients.csv"))
    write(study / "my_failing.py", FAILING)
    data = ["dataset=file", "dataset.path=${oc.env:DATA}"]
    own = ["classifier._target_=my_failing.Failing", "classifier.address=db://me:open sesame@host"]
    failed = command(
        "-m", *data, *own, "classifier.api_key=k3y'one,k3y-two", "hydra.output_subdir=.hydra", *QUICK
    )
    finished = command(*data, *QUICK)
    assert (failed.returncode, finished.returncode) == (1, 0)
    said = all_text(study / "outputs") + failed.stdout + failed.stderr + finished.stdout
    assert "refuses ***" in said and shlex.quote("classifier.address=db://me:***@host") in said
    assert not [secret for secret in ("acme", "sesame", "k3y") if secret in said]


def test_a_file_that_the_config_names_keeps_its_name(study, monkeypatch):
    monkeypatch.setenv("FOLDER", "/private/place")
    assert specs("dataset=file", "dataset.path=${oc.env:FOLDER}/iris.csv")[0].config.dataset.name is None
    assert secrets.redacted("/private/place/iris.csv") == "${oc.env:FOLDER}/iris.csv"
    assert (
        specs("dataset=file", "dataset.path=${oc.env:FOLDER}.csv")[0].recorded["dataset"]["name"] == "FOLDER"
    )
