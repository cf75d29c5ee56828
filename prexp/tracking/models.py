"""A predictor as an MLflow model."""

import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

import skops.io

from prexp.evaluation.predictor import Predictor
from prexp.tracking.address import quieten_mlflow

MODEL = "model"


def save_model(predictor: Predictor, example: Any, folder: Path, libraries: dict[str, str]) -> None:
    """`example` is a DataFrame of inputs. Only its columns' names and types are stored."""
    quieten_mlflow()
    import mlflow.sklearn
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema

    def specs(frame: Any) -> Any:
        kinds = {"f": "double", "b": "boolean", "i": "long"}
        return Schema(
            [ColSpec(kinds.get(column.dtype.kind, "string"), name) for name, column in frame.items()]
        )

    with warnings.catch_warnings(action="ignore"):
        mlflow.sklearn.save_model(
            predictor,
            str(folder),
            serialization_format="skops",
            skops_trusted_types=skops.io.get_untrusted_types(data=skops.io.dumps(predictor)),
            signature=ModelSignature(specs(example), specs(predictor.predict(example))),
            pip_requirements=[
                f"{name}=={release}" for name, release in (libraries | {"skops": version("skops")}).items()
            ],
        )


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
