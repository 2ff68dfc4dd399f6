"""Metrics, splits and the papers' experiments."""
