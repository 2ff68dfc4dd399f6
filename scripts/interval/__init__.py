"""Training homes for the interval engine."""
