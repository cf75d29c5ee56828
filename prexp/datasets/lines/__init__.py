"""Images of lines of separate characters, cut into a row for each character."""
