"""Engines for smart-meter readings: means over more than 5 minutes."""
