path: iris
target: -1
model: knn
k: 5
cost: null
store: sqlite:////tmp/scratch/mlflow/b_peer0/outputs/mlflow.db
