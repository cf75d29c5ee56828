"""scikit-learn's clusterers, with one name for the number of clusters."""

from sklearn.base import BaseEstimator


def kmeans(clusters: int, **params: object) -> BaseEstimator:
    """k-means with so many centres."""
    from sklearn.cluster import KMeans

    return KMeans(clusters, **params)


def mixture(clusters: int, **params: object) -> BaseEstimator:
    """A Gaussian mixture with so many components."""
    from sklearn.mixture import GaussianMixture

    return GaussianMixture(clusters, **params)


def agglomerative(clusters: int, **params: object) -> BaseEstimator:
    """Agglomerative clustering that stops at so many clusters."""
    from sklearn.cluster import AgglomerativeClustering

    return AgglomerativeClustering(clusters, **params)
