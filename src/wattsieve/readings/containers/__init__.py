"""Opens bytes as a table of cells with a header. Nothing here knows of electricity."""
