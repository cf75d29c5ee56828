"""scikit-learn's clusterers, with one name for the number of clusters."""

from typing import Any


def kmeans(clusters: int, **params: Any) -> Any:
    from sklearn.cluster import KMeans

    return KMeans(clusters, **params)


def mixture(clusters: int, **params: Any) -> Any:
    from sklearn.mixture import GaussianMixture

    return GaussianMixture(clusters, **params)


def agglomerative(clusters: int, **params: Any) -> Any:
    from sklearn.cluster import AgglomerativeClustering

    return AgglomerativeClustering(clusters, **params)
