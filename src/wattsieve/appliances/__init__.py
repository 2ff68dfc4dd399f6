"""Appliance names, on-thresholds, activations and the household simulator."""
