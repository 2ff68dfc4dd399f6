"""Headers: the words and units that say what a column measures."""
