"""The nouns, errors, limits and seeds that every other layer uses."""
