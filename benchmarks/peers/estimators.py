"""scikit-learn's nearest to each of prexp's learners. Only what is used is imported."""

from importlib import import_module

ESTIMATORS = {
    "knn": ("neighbors", "KNeighborsClassifier", {}),
    "lda": ("discriminant_analysis", "LinearDiscriminantAnalysis", {"solver": "lsqr"}),
    "qda": ("discriminant_analysis", "QuadraticDiscriminantAnalysis", {"solver": "eigen", "shrinkage": 0.01}),
    "nearest_mean": ("neighbors", "NearestCentroid", {}),
    "naive_bayes": ("naive_bayes", "GaussianNB", {}),
    "logistic": ("linear_model", "LogisticRegression", {"max_iter": 1000}),
    "mlp": ("neural_network", "MLPClassifier", {"max_iter": 1000, "learning_rate_init": 0.005}),
    "svm": ("svm", "SVC", {}),
    "adaboost": ("ensemble", "AdaBoostClassifier", {}),
    "boosting": ("ensemble", "HistGradientBoostingClassifier", {"early_stopping": False}),
    "forest": ("ensemble", "RandomForestClassifier", {}),
    "tree": ("tree", "DecisionTreeClassifier", {}),
    "ridge": ("linear_model", "Ridge", {}),
    "lasso": ("linear_model", "Lasso", {"max_iter": 10000}),
    "majority": ("dummy", "DummyClassifier", {}),
}


def estimator(name):
    module, kind, params = ESTIMATORS[name]
    if name == "adaboost":
        params = {"estimator": import_module("sklearn.tree").DecisionTreeClassifier(max_depth=3)}
    made = getattr(import_module(f"sklearn.{module}"), kind)(**params)
    return made.set_params(random_state=0) if "random_state" in made.get_params() else made
