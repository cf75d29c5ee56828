"""Turns inputs into feature matrices. Everything here is fitted on training rows alone."""

from prexp.features.steps import Fisher, KBest, Pca, Polynomial

__all__ = ["Fisher", "KBest", "Pca", "Polynomial"]
