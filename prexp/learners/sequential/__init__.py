"""A classifier that buys its columns one at a time."""
