# Mirrors each job's record to MLflow.
backend: mlflow
uri: null # null: MLFLOW_TRACKING_URI, else outputs/mlflow.db
experiment: prexp
