"""A trained model: its file, its split of a home, and the verdicts on that split."""
