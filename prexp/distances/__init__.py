"""Distances, and the exact search for nearest neighbours."""
