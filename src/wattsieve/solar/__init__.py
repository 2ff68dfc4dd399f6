"""Estimates of the solar generation behind a net meter."""
