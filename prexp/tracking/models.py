"""A predictor as an MLflow model."""

import re
import warnings
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path
from typing import Any

import skops.io

import prexp
from prexp.tasks.predictor import Predictor
from prexp.tracking.address import quieten_mlflow

MODEL = "model"
_TYPES = {"f": "double", "b": "boolean", "i": "long"}


def save_model(predictor: Predictor, example: Any, folder: Path) -> None:
    """`example` is a DataFrame of inputs. Only its columns' names are stored."""
    quieten_mlflow()
    with warnings.catch_warnings(action="ignore"):  # of MLflow's own type hints
        import mlflow.sklearn
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema
    from mlflow.types.schema import AnyType

    # MLflow refuses integers for a double and a column of gaps for a string, so the model checks the types.
    inputs = [ColSpec(AnyType(), name) for name in example]
    outputs = [
        ColSpec(_TYPES.get(column.dtype.kind, "string"), name)
        for name, column in predictor.predict(example).items()
    ]
    with warnings.catch_warnings(action="ignore"):
        mlflow.sklearn.save_model(
            predictor,
            str(folder),
            serialization_format="skops",
            skops_trusted_types=skops.io.get_untrusted_types(data=skops.io.dumps(predictor)),
            signature=ModelSignature(Schema(inputs), Schema(outputs)),
            metadata={"roles": {one.name: one.role for one in predictor.columns if one.is_input}},
            # As a requirement, pip would look for prexp on PyPI, where the name may be anyone's.
            code_paths=[str(Path(prexp.__file__).parent)],
            pip_requirements=_requirements(),
        )


def _requirements() -> list[str]:
    """What prexp needs, and those of the libraries for structures that are here, as they are installed."""
    pinned = []
    for requirement in requires("prexp") or ():
        if "extra ==" not in requirement or "structures" in requirement.partition("extra ==")[2]:
            name = re.split(r"[^\w.-]", requirement)[0]
            with suppress(PackageNotFoundError):
                pinned.append(f"{name}=={version(name)}")
    return pinned


def log_model(client: Any, run_id: str, folder: Path) -> str:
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
