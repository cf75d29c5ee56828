"""Fits preprocessing, learners and calibration, and selects among them."""
