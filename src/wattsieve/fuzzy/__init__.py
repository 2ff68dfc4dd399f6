"""Gaussian fuzzy rules on arrays. Knows nothing of electricity."""
