"""Estimators that are fitted in the place of scikit-learn's, and give its results for many variants."""
