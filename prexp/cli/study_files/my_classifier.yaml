# Any scikit-learn estimator, or your own from a module in this folder. Use it with: classifier=my_classifier
_target_: sklearn.ensemble.ExtraTreesClassifier
n_estimators: 100 # each key here can be overridden and swept
