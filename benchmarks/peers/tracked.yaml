path: iris
target: -1
model: knn # or boosting
k: 5
cost: null # truth in rows
store: ???
