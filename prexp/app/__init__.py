"""The command line, the Python API, and the running of a sweep."""
