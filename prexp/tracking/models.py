"""A predictor as an MLflow model."""

import json
import re
import shutil
import sys
import tempfile
import warnings
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import skops.io

import prexp
from prexp.core.dataset import Column
from prexp.core.networks import versions_of
from prexp.store.imports import file_of, imported_by, imports_of
from prexp.tracking import model_loader
from prexp.tracking.address import quieten_mlflow

if TYPE_CHECKING:
    import pandas as pd
    from mlflow import MlflowClient
    from mlflow.models import ModelSignature

MODEL = "model"
_TYPES = {"f": "double", "b": "boolean", "i": "long"}


class Exportable(Protocol):
    """What can be saved as a model. skops must be able to store it."""

    @property
    def columns(self) -> Sequence[Column]:
        """Those of the training data."""

    def predict(self, frame: "pd.DataFrame") -> "pd.DataFrame":
        """A row of answers for each row."""


def save_model(
    predictor: Exportable, example: "pd.DataFrame", folder: Path, about: Sequence[str] = ()
) -> None:
    """Of `example`, only the columns' names are stored. `about` says what the model was fitted on."""
    quieten_mlflow()
    with warnings.catch_warnings(action="ignore"):  # of MLflow's own type hints
        import mlflow.pyfunc

    signature = _signature(predictor, example)
    stored = skops.io.dumps(predictor)
    modules = model_loader.modules_in(stored)
    metadata: dict[str, object] = {"roles": {one.name: one.role for one in predictor.columns if one.is_input}}
    if about:
        metadata["about"] = list(about)
    # Named by its content, so that models from different releases can be loaded side by side.
    loader = Path(model_loader.__file__).read_bytes()
    name = f"model_loader_{sha256(loader).hexdigest()[:8]}"
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        Path(scratch, f"{name}.py").write_bytes(loader)
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module=name,
            code_paths=[str(Path(scratch, f"{name}.py"))],
            signature=signature,
            metadata=metadata,
            pip_requirements=_requirements(modules),
        )
    (folder / model_loader.STATE).write_bytes(stored)
    (folder / model_loader.PACKAGES).write_text(json.dumps(built_on_prexp(modules)), "utf-8")
    # Under code/, it would hide the installed prexp. As a requirement, pip might fetch a stranger's.
    shutil.copytree(
        Path(prexp.__file__).parent,
        folder / model_loader.SOURCE / "prexp",
        ignore=shutil.ignore_patterns("__pycache__"),
    )


def _signature(predictor: Exportable, example: "pd.DataFrame") -> "ModelSignature":
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema
    from mlflow.types.schema import AnyType

    # MLflow refuses integers for a double and a column of gaps for a string, so the model checks the types.
    inputs = [ColSpec(AnyType(), name) for name in example]
    outputs = [
        ColSpec(_TYPES.get(column.dtype.kind, "string"), name)
        for name, column in predictor.predict(example).items()
    ]
    return ModelSignature(Schema(inputs), Schema(outputs))


def built_on_prexp(modules: set[str]) -> list[str]:
    """The packages behind a model's types that import prexp, and so must be given the model's copy of it."""
    names = set()
    for module in modules:
        if module == "__main__" or _package(module) == "prexp" or not (file := file_of(module)):
            continue
        own = imports_of([module]).own
        names |= {name for name in own if imports_of([name]).reaches_prexp}
        # An installed library may build on prexp too.
        if any(name and _package(name) == "prexp" for name in imported_by(module, file)):
            names.add(module)
    return sorted({_package(name) for name in names})


def _package(module: str) -> str:
    return module.partition(".")[0]


def _requirements(modules: set[str]) -> list[str]:
    """What prexp needs, its libraries for structures that are here, and the libraries of the stored types."""
    versions = imports_of(modules - {"__main__"}).libraries
    for module in modules:  # one of prexp's own may name what it imports on first use
        if _package(module) == "prexp":
            versions |= versions_of(getattr(sys.modules[module], "LIBRARIES", ()))
    for requirement in requires("prexp") or ():
        if "extra ==" not in requirement or "structures" in requirement.partition("extra ==")[2]:
            name = re.split(r"[^\w.-]", requirement)[0]
            with suppress(PackageNotFoundError):
                versions[name] = version(name)
    # A build's own label, as in 2.6.0+cpu, is not on PyPI.
    return [f"{name}=={release.partition('+')[0]}" for name, release in sorted(versions.items())]


def log_model(client: "MlflowClient", run_id: str, folder: Path) -> str:
    """Gives the model's URI."""
    from mlflow.entities import LoggedModelOutput
    from mlflow.models import Model

    experiment = client.get_run(run_id).info.experiment_id
    logged = client.create_logged_model(experiment, MODEL, run_id)
    try:
        description = Model.load(str(folder))
        description.run_id, description.model_id = run_id, logged.model_id
        description.save(str(folder / "MLmodel"))
        client.log_model_artifacts(logged.model_id, str(folder))
        client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, 0)])
    except BaseException:
        client.finalize_logged_model(logged.model_id, "FAILED")
        raise
    client.finalize_logged_model(logged.model_id, "READY")
    return logged.model_uri
