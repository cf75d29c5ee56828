"""Turns results into figures, tables, terminal text and a web page."""
